//! JSON Schemas of the files that other programs read and people write, made from their types.

use schemars::JsonSchema;
use schemars::generate::{Contract, SchemaSettings};
use serde_json::{Value, json};

use crate::commands::verify::claims::{Claims, prune};
use crate::domain::criterion::Source;
use crate::domain::report::Report;
use crate::settings::Settings;

#[derive(Clone, Copy, Debug, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Schema {
    /// What `--format json` writes of a review or a verification.
    Report,
    /// `gainsay.toml`.
    Settings,
    /// What `gainsay verify --claims` reads.
    Claims,
}

impl Schema {
    /// The schema in draft 7, which editors know best.
    pub fn to_json(self) -> Value {
        let (title, mut schema) = match self {
            Self::Report => ("A report of gainsay", generated::<Report>(Contract::Serialize)),
            Self::Settings => ("gainsay.toml", generated::<Settings>(Contract::Deserialize)),
            Self::Claims => ("A claims file for gainsay", claims_file()),
        };
        schema["title"] = title.into();
        // The nulls are defaults, which TOML cannot express.
        prune(&mut schema, &Value::is_null);
        schema
    }
}

fn generated<T: JsonSchema>(contract: Contract) -> Value {
    let settings = SchemaSettings::draft07().with(|settings| settings.contract = contract);
    settings.into_generator().into_root_schema_for::<T>().to_value()
}

/// A model nests each check within its claim. In a file the two share a table, with two more keys.
fn claims_file() -> Value {
    let mut schema = generated::<Claims>(Contract::Deserialize);
    let definitions = schema["definitions"].as_object_mut().expect("it has nested types");
    let mut kinds = definitions.shift_remove("Check").expect("a claim has a check");
    let mut common = definitions["Claim"]["properties"].as_object().expect("it has keys").clone();
    common.shift_remove("check");
    common.insert("id".into(), json!({"type": "string"}));
    let sources = generated::<Source>(Contract::Deserialize)["enum"].take();
    common.insert("source".into(), json!({"enum": sources}));

    for kind in kinds["oneOf"].as_array_mut().expect("it is an enum") {
        let keys = kind["properties"].as_object_mut().expect("each kind is a table");
        let shared =
            |key: &String| json!({"$ref": format!("#/definitions/Claim/properties/{key}")});
        keys.extend(common.keys().map(|key| (key.clone(), shared(key))));
    }
    definitions["Claim"] = json!({"type": "object", "properties": common, "oneOf": kinds["oneOf"]});
    schema
}
