//! Rewrites a schema into the part of JSON Schema that every vendor's strict mode takes.

use serde_json::{Map, Value, json};

/// The same schema with no references, bounds, formats or defaults, and with every object closed
/// and every field required. No answer type contains itself, so references can be written out.
pub fn strict(schema: &Value) -> Value {
    rewrite(schema, schema)
}

fn rewrite(node: &Value, root: &Value) -> Value {
    let each = |nodes: &Value| -> Vec<Value> {
        nodes.as_array().into_iter().flatten().map(|node| rewrite(node, root)).collect()
    };
    let mut strict = Map::new();
    for (keyword, value) in node.as_object().into_iter().flatten() {
        let rewritten = match keyword.as_str() {
            "type" | "description" | "enum" => json!({keyword: value}),
            "const" => json!({"enum": [value]}),
            "items" => json!({"items": rewrite(value, root)}),
            "anyOf" | "oneOf" => either(each(value)),
            // schemars wraps a reference in this to give it a description.
            "allOf" => rewrite(&value[0], root),
            "$ref" => {
                let target =
                    value.as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
                rewrite(target.unwrap_or(&Value::Null), root)
            }
            "properties" => {
                let fields = value.as_object().into_iter().flatten();
                let fields: Map<_, _> =
                    fields.map(|(name, field)| (name.clone(), rewrite(field, root))).collect();
                let names: Vec<_> = fields.keys().collect();
                json!({"properties": fields, "required": names, "additionalProperties": false})
            }
            _ => continue,
        };
        for (keyword, value) in rewritten.as_object().into_iter().flatten() {
            strict.entry(keyword).or_insert_with(|| value.clone());
        }
    }
    strict.into()
}

/// A choice among words is one list, since vendors limit the number of unions.
fn either(options: Vec<Value>) -> Value {
    let lists = options
        .iter()
        .map(|option| option["enum"].as_array().filter(|_| option["type"] == "string"));
    match lists.collect::<Option<Vec<_>>>() {
        Some(lists) => {
            json!({"type": "string", "enum": lists.into_iter().flatten().collect::<Vec<_>>()})
        }
        None => json!({"anyOf": options}),
    }
}

#[cfg(test)]
mod tests {
    use schemars::JsonSchema;
    use schemars::generate::SchemaSettings;

    use super::*;

    #[test]
    fn references_nullable_fields_and_described_words_become_plain() {
        #[derive(JsonSchema, serde::Serialize)]
        enum Word {
            /// Said of one.
            One,
            Two,
        }
        #[derive(JsonSchema, serde::Serialize)]
        struct Sample {
            /// Named like a keyword.
            default: Word,
            #[serde(default)]
            format: Option<u32>,
            maybe: Option<Word>,
        }
        let sample = Sample { default: Word::One, format: None, maybe: Some(Word::Two) };
        let schema = SchemaSettings::draft07().into_generator().into_root_schema_for::<Sample>();
        let word = json!({"type": "string", "enum": ["Two", "One"]});
        let expected = json!({
            "type": "object",
            "properties": {
                "default": {"description": "Named like a keyword.", "type": "string", "enum": word["enum"]},
                "format": {"type": ["integer", "null"]},
                "maybe": {"anyOf": [word, {"type": "null"}]},
            },
            "required": json!(sample).as_object().unwrap().keys().collect::<Vec<_>>(),
            "additionalProperties": false,
        });
        assert_eq!(strict(schema.as_value()), expected);
    }
}
