//! Whether a user's SQL may leave something in its session: a variable, a setting, a lock or a temporary table.
//! No call resets all of those on every database. To be wrong in doubting only costs a login.

use crate::config::Relation;
use crate::model::sql::lexer::{self, Kind, Token};
use crate::model::sql::{Syntax, template};

/// SQL Server needs no semicolon between statements, so the words that begin them count wherever they stand.
const LASTING: &str = "; BEGIN CALL CREATE DBCC DECLARE EXEC EXECUTE INTO NEXTVAL OPEN SET SETUSER USE";
/// The keywords, types and functions that may stand before a parenthesis. Any other may be the database's own.
const HARMLESS: &str = "ALL AND ANY AS BETWEEN BY CASE DISTINCT ELSE EXCEPT EXISTS FILTER FROM HAVING IN INTERSECT \
    JOIN LATERAL LIKE NOT ON OR OVER SELECT SOME THEN TOP UNION USING VALUES WHEN WHERE WITH \
    CHAR DATE DATETIME DATETIME2 DECIMAL NCHAR NUMBER NUMERIC NVARCHAR TIME TIMESTAMP VARCHAR VARCHAR2 \
    ABS AVG CAST CEIL CEILING CHAR_LENGTH COALESCE CONCAT CONCAT_WS CONVERT COUNT CURDATE DATEADD DATEDIFF DATEPART \
    DATE_ADD DATE_FORMAT DATE_SUB DATE_TRUNC DAY DECODE DENSE_RANK EXTRACT FLOOR GETDATE GREATEST IF IFNULL IIF ISNULL \
    LAG LEAD LEAST LEFT LEN LENGTH LOWER LPAD LTRIM MAX MIN MOD MONTH NOW NULLIF NVL RANK REPLACE RIGHT ROUND \
    ROW_NUMBER RPAD RTRIM STRFTIME SUBSTR SUBSTRING SUM TO_CHAR TO_DATE TO_NUMBER TO_TIMESTAMP TRIM TRUNC UPPER YEAR";

pub fn may_leave_traces(relation: &Relation, syntax: Syntax) -> bool {
    let (Relation::Query(sql) | Relation::Table { filter: Some(sql), .. }) = relation else { return false };
    let tokens = lexer::tokens_in(template::bare(sql, syntax), syntax);
    let is_among = |token: &Token, words: &str| words.split(' ').any(|word| token.is(word));
    let calls_unknown = |at: usize| {
        let is_name = matches!(tokens[at].kind, Kind::Word | Kind::QuotedName);
        let is_qualified = at > 0 && tokens[at - 1].is(".");
        is_name && tokens[at + 1].is("(") && (is_qualified || !is_among(&tokens[at], HARMLESS))
    };
    matches!(relation, Relation::Query(_)) && !lexer::is_one_select(&tokens)
        // MySQL and MariaDB run what these comments hold.
        || ["/*!", "/*M!"].iter().any(|start| sql.contains(start))
        || tokens.iter().any(|token| is_among(token, LASTING) || token.text.starts_with(['@', '#']))
        || (0..tokens.len().saturating_sub(1)).any(calls_unknown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_select_of_known_functions_is_trusted() {
        for (sql, syntax, expected) in [
            ("SELECT id, upper(s) FROM t WHERE at > {LastDataPoint} AND s IN ('@a', 'f(');", Syntax::MYSQL, false),
            (
                "WITH q AS (SELECT CAST(n AS decimal(9, 2)) n FROM t WITH (NOLOCK)) SELECT * FROM q",
                Syntax::SQL_SERVER,
                false,
            ),
            ("SELECT @n := @n + 1 FROM t", Syntax::MYSQL, true),
            ("SELECT id /*!, GET_LOCK('a', 1) */ FROM t", Syntax::MYSQL, true),
            ("SELECT pg_advisory_lock(1)", Syntax::POSTGRES, true),
            ("SELECT erp.upper(s) FROM t", Syntax::POSTGRES, true),
            ("SELECT \"own\"(s) FROM t", Syntax::POSTGRES, true),
            ("SELECT * FROM t SET ROWCOUNT 5", Syntax::SQL_SERVER, true),
            ("SELECT * INTO #kept FROM t", Syntax::SQL_SERVER, true),
            ("list_orders 2026", Syntax::SQL_SERVER, true),
        ] {
            assert_eq!(may_leave_traces(&Relation::Query(sql.into()), syntax), expected, "{sql}");
        }
    }
}
