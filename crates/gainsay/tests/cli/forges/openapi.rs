//! Holds requests, and the stand-in's answers, against GitHub's own description of its API.

use std::fs;
use std::sync::LazyLock;

use serde_json::Value;

use super::installed;
use crate::models::mock::Request;

/// Of the cloud, and of the oldest Enterprise Server that is described.
static DESCRIPTIONS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let files = ["api.github.com.json", "ghes-3.17.json"].into_iter();
    let files = files.filter_map(|name| installed(&format!("openapi/{name}")));
    files.map(|path| serde_json::from_slice(&fs::read(path).unwrap()).unwrap()).collect()
});

pub fn check(request: &Request, answer: Option<&(u16, Value)>) {
    for description in DESCRIPTIONS.iter() {
        let api = Api(description);
        let name = format!("{} {}", request.method, request.path);
        let target = request.path.strip_prefix("/api/v3").expect(&name);
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let operation = api.operation(&request.method.to_lowercase(), path).expect(&name);
        for (key, _) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            let mut known = items(&operation["parameters"]).map(|it| &api.resolved(it)["name"]);
            assert!(known.any(|known| known == key), "{name} has no `{key}`");
        }
        let schema = |holder| &api.resolved(holder)["content"]["application/json"]["schema"];
        let body = &request.body;
        let wanted = schema(&operation["requestBody"]);
        assert!(
            wanted.is_null() && body.is_null() || api.fits(wanted, body, true),
            "{name}: {body}"
        );
        if let Some((status @ 200..300, body)) = answer {
            let given = schema(&operation["responses"][status.to_string()]);
            assert!(api.fits(given, body, false), "the answer to {name}: {body}");
        }
    }
}

struct Api<'a>(&'a Value);

impl<'a> Api<'a> {
    fn operation(&self, method: &str, path: &str) -> Option<&'a Value> {
        let matches = |template: &str| {
            let mut pairs = template.split('/').zip(path.split('/'));
            template.split('/').count() == path.split('/').count()
                && pairs.all(|(wanted, part)| wanted == part || wanted.starts_with('{'))
        };
        let paths = self.0["paths"].as_object()?.iter().filter(|(template, _)| matches(template));
        paths.min_by_key(|(template, _)| template.matches('{').count())?.1.get(method)
    }

    fn resolved(&self, value: &'a Value) -> &'a Value {
        value["$ref"].as_str().map_or(value, |to| self.0.pointer(&to[1..]).unwrap())
    }

    /// Stricter than the schema: a field that it does not name is a mistake.
    fn fits(&self, schema: &'a Value, value: &Value, must_be_whole: bool) -> bool {
        let schema = self.resolved(schema);
        let fits = |schema, value| self.fits(schema, value, must_be_whole);
        if let Some(choices) = schema.get("oneOf").or(schema.get("anyOf")) {
            return items(choices).any(|choice| fits(choice, value));
        }
        let is_listed = schema.get("enum").is_none_or(|all| items(all).any(|it| it == value));
        is_listed
            && match (schema["type"].as_str(), value) {
                (_, Value::Null) => schema["nullable"] == true,
                (Some("object"), Value::Object(fields)) => {
                    let has = |name: &Value| fields.contains_key(name.as_str().unwrap());
                    (!must_be_whole || items(&schema["required"]).all(has))
                        && fields.iter().all(|(name, it)| fits(&schema["properties"][name], it))
                }
                (Some("array"), Value::Array(all)) => {
                    all.iter().all(|it| fits(&schema["items"], it))
                }
                (Some("string"), _) => value.is_string(),
                (Some("integer"), _) => value.is_i64(),
                (Some("boolean"), _) => value.is_boolean(),
                _ => false,
            }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
