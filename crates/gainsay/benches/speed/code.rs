//! The Python that is reviewed. Every function has a name of its own, and calls another.

use std::fmt::Write;

/// One edit rewrites five lines of a function, and adds a function of ten lines.
pub const LINES_PER_EDIT: usize = 20;
const FUNCTIONS_PER_FILE: usize = 10;

pub fn path(file: usize) -> String {
    format!("src/area{}/part{}/module{file}.py", file / 1000, file / 25 % 40)
}

/// A file of a hundred lines, with up to ten edits.
pub fn module(file: usize, edits: usize) -> String {
    let mut code = String::new();
    for number in 0..FUNCTIONS_PER_FILE {
        let is_edited = number < edits;
        let callee = format!("settle_{file}_{}", (number + 1) % FUNCTIONS_PER_FILE);
        let version = number + if is_edited { 100 } else { 0 };
        function(&mut code, &format!("settle_{file}_{number}"), &callee, version);
        if is_edited {
            function(&mut code, &format!("revise_{file}_{number}"), &callee, version + 100);
        }
    }
    code
}

fn function(code: &mut String, name: &str, callee: &str, version: usize) {
    let _ = write!(
        code,
        r#"def {name}(order, rates, limit=None):
    """Works out what `{name}` owes on an order."""
    total = order.opening_balance + {version}
    for item in order.items[:{version}]:
        total += item.price * rates.get(item.kind, {version})
    if limit is not None and total > limit + {version}:
        total = {callee}(order.rest({version}), rates)
    order.history.append(("{name}", total))
    return round(total, order.currency.digits)

"#
    );
}
