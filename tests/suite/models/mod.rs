//! Queries in files, checks, the run log in SQL, and the steps that look after the warehouse.

mod checks;
mod journals;
mod query_files;
mod upkeep;

use crate::support::Project;
use crate::support::served::FREE_PORTS;

const SHOP: &str =
    "CREATE TABLE orders(id INTEGER PRIMARY KEY, total INTEGER); INSERT INTO orders VALUES (1, 10), (2, 20);
    CREATE TABLE items(id INTEGER PRIMARY KEY, order_id INTEGER); INSERT INTO items VALUES (1, 1), (2, 2);";

/// `flows` stand before `orders` and `items`, each with a comma after it. `rest` is more of the config's top level.
fn shop(flows: &str, rest: &str) -> Project {
    let project = Project::empty();
    project.sqlite(SHOP);
    configure(&project, flows, rest);
    project
}

fn configure(project: &Project, flows: &str, rest: &str) {
    project.configure(&format!(
        "sources: {{shop: {{sqlite: shop.db}}}}
flows: {{{flows} orders: {{source: shop, table: orders, key: id}}, items: {{source: shop, table: items, key: id}}}}
{FREE_PORTS}{rest}\n"
    ));
}
