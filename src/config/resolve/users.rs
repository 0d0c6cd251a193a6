//! `serve.users`.

use indexmap::IndexMap;

use super::values;
use crate::config::node::At;
use crate::config::{Role, Settings, User, written};
use crate::model::{Result, Secret};

pub fn users(
    written: IndexMap<String, written::User>,
    at: &At<'_>,
    settings: &mut Settings,
) -> Result<IndexMap<String, User>> {
    let mut users = IndexMap::new();
    for (name, written::User { password, role }) in written {
        let at = at.key(&name);
        values::name(&name, &at)?;
        if name.contains(':') {
            return Err(at.error("Basic authentication cannot send a name with a colon", "choose another name"));
        }
        let (password, role) = (values::line(password.0, &at.key("password"))?, role.unwrap_or_default());
        let is_token = settings.serve.token.as_ref().is_some_and(|token| token.expose().trim() == password.trim());
        if is_token && role == Role::Reader {
            return Err(at.key("password").error(
                "this is the token, with which the reader could log in as an admin",
                "give the reader a password of its own",
            ));
        }
        settings.redactor.add(&password);
        users.insert(name, User { password: Secret::new(password), role });
    }
    Ok(users)
}
