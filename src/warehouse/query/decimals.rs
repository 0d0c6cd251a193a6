//! DuckDB writes `.5` where a decimal has no room for a whole digit. People and parsers expect `0.5`.

use crate::model::sql::lexer;
use crate::model::{ColumnType, quote_text};

/// JSON up to the next point that is outside a string and follows no digit.
const TO_BARE_POINT: &str = r#"((?:"(?:[^"\\]|\\.)*"|[0-9]\.|[^".])*)\."#;

/// SQL for `value`, whose text has that zero.
pub fn with_leading_zeros(ty: &ColumnType, value: &str) -> String {
    respelled(&ty.to_string(), value, true).0
}

/// SQL for a nested `value` as JSON with that zero, if it would lack one.
pub fn json_with_leading_zeros(ty: &ColumnType, value: &str) -> Option<String> {
    let ColumnType::Other(ty) = ty else { return None };
    // As text, a decimal would get quotes, and as JSON it would be rounded. So only keys are respelled.
    let json = has_bare_point(ty).then(|| format!("to_json({})::VARCHAR", respelled(ty, value, false).0))?;
    // The added point makes the last match end where the text does, so that none starts within a string.
    let mended = format!(r"left(regexp_replace({json} || '.', '{TO_BARE_POINT}', '\10.', 'g'), -2)");
    Some(format!("(CASE WHEN {value} IS NOT NULL THEN {mended}::JSON END)"))
}

fn has_bare_point(ty: &str) -> bool {
    lexer::tokens(ty)
        .windows(5)
        .any(|tokens| tokens[0].is("decimal") && tokens[1].is("(") && tokens[2].is(tokens[4].text))
}

/// SQL for `value` with text in place of such decimals, and its new type. Without `all`, only in the keys of maps.
fn respelled(ty: &str, value: &str, all: bool) -> (String, String) {
    let kind = ty.split('(').next().unwrap_or_default();
    if !has_bare_point(ty) {
        return (value.to_owned(), ty.to_owned());
    }
    let each = |item: &str, list: &str, all| {
        let (sql, item) = respelled(item, "item", all);
        (format!("list_transform({list}, lambda item: {sql})"), item)
    };
    if let Some((item, _)) = ty.rsplit_once('[').filter(|_| ty.ends_with(']')) {
        let (sql, item) = each(item, value, all);
        return (sql, format!("{item}[]"));
    }
    match (kind, &parts(ty)[..]) {
        ("DECIMAL", _) if all => (format!("replace({value}::VARCHAR, '.', '0.')"), "VARCHAR".to_owned()),
        ("MAP", [key, item]) => {
            let (keys, key) = each(key, &format!("map_keys({value})"), true);
            let (items, item) = each(item, &format!("map_values({value})"), all);
            (format!("map({keys}, {items})"), format!("MAP({key}, {item})"))
        }
        ("STRUCT" | "TUPLE" | "UNION", members) => with_members(kind, members, value, all),
        _ => (value.to_owned(), ty.to_owned()),
    }
}

fn with_members(kind: &str, members: &[&str], value: &str, all: bool) -> (String, String) {
    let (mut values, mut types) = (Vec::new(), Vec::new());
    for (at, member) in members.iter().enumerate() {
        let first = lexer::tokens(member).first().copied().filter(|_| kind != "TUPLE");
        let (name, ty) = member.split_at(first.map_or(0, |name| name.end()));
        let tag = quote_text(&first.and_then(|name| name.name()).unwrap_or_default());
        let part = match kind {
            "UNION" => format!("union_extract({value}, {tag})"),
            _ => format!("struct_extract_at({value}, {})", at + 1),
        };
        let (sql, ty) = respelled(ty.trim(), &part, all);
        values.push((tag, if name.is_empty() { sql } else { format!("{name} := {sql}") }));
        types.push(format!("{name} {ty}"));
    }
    let ty = format!("{kind}({})", types.join(", "));
    let cases = if kind == "UNION" {
        let case =
            |(tag, sql): &(String, String)| format!("WHEN union_tag({value}) = {tag} THEN union_value({sql})::{ty}");
        values.iter().map(case).collect::<Vec<_>>().join(" ")
    } else {
        let arguments: Vec<String> = values.into_iter().map(|(_, sql)| sql).collect();
        let function = if kind == "TUPLE" { "row" } else { "struct_pack" };
        format!("WHEN {value} IS NOT NULL THEN {function}({})", arguments.join(", "))
    };
    (format!("(CASE {cases} END)"), ty)
}

/// What stands between the commas within a type's parentheses.
fn parts(ty: &str) -> Vec<&str> {
    let (mut parts, mut depth, mut start) = (Vec::new(), 0, 0);
    for token in lexer::tokens(ty) {
        let is_end = depth == 1 && token.is_any(&[",", ")"]);
        if is_end {
            parts.push(ty[start..token.start].trim());
        }
        if is_end || depth == 0 {
            start = token.end();
        }
        depth += token.nesting();
    }
    parts
}
