//! The variables that a provider's own tools read, and the headers that they stand for.

use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use crate::base::environment::Environment;
use crate::base::error::{Error, Result};
use crate::model::keys;

#[derive(Default)]
pub struct AccessVariables {
    /// The variables that may hold the key. If empty, the key is optional, and is in `NAME_API_KEY`.
    pub key_variables: &'static [&'static str],
    /// The header that takes the key as it is. With none, it is a bearer token.
    pub key_header: Option<&'static str>,
    /// The variable for a bearer token, which can replace the key.
    pub token_variable: Option<&'static str>,
    /// The variables that say whose account a request is for, each with its header.
    pub account_variables: &'static [(&'static str, &'static str)],
    /// The variable for further headers, as lines of `Name: value`.
    pub headers_variable: Option<&'static str>,
    pub url_variable: Option<&'static str>,
    pub usual_url: Option<&'static str>,
}

impl AccessVariables {
    /// The variable that the user has put a key or a token in.
    pub fn variable_in_use(&self, environment: &Environment) -> Option<&'static str> {
        let mut names = self.key_variables.iter().copied().chain(self.token_variable);
        names.find(|name| environment.get(name).is_some())
    }

    /// The headers of every request. `key_variable` is the one that the key is taken from.
    pub fn headers(&self, key_variable: &str, environment: &Environment) -> Result<HeaderMap> {
        let bearer = |variable| (variable, AUTHORIZATION.as_str(), "Bearer ");
        let key = match self.key_header {
            Some(header) if Some(key_variable) != self.token_variable => (key_variable, header, ""),
            _ => bearer(key_variable),
        };
        let accounts =
            self.account_variables.iter().map(|&(variable, header)| (variable, header, ""));

        let mut headers = HeaderMap::new();
        for (variable, name, scheme) in accounts.chain(self.token_variable.map(bearer)).chain([key])
        {
            let Some(value) = environment.get(variable).map(str::trim) else { continue };
            let is_plain = value.bytes().all(|byte| byte.is_ascii_graphic());
            let header = header(name, &format!("{scheme}{value}")).filter(|_| is_plain);
            let (name, value) = header.ok_or_else(|| {
                Error::input(format!("{variable} holds characters that no key has"))
                    .with_hint("copy the key again")
            })?;
            headers.insert(name, value);
        }
        if let Some(variable) = self.headers_variable {
            for (name, value) in keys::header_lines(environment.get(variable).unwrap_or_default()) {
                let (name, value) = header(name, value).ok_or_else(|| {
                    Error::input(format!("{variable} holds a line that is no header"))
                        .with_hint("write each on a line of its own, as Name: value")
                })?;
                headers.insert(name, value);
            }
        }
        Ok(headers)
    }
}

fn header(name: &str, value: &str) -> Option<(HeaderName, HeaderValue)> {
    Some((name.parse().ok()?, value.parse().ok()?))
}
