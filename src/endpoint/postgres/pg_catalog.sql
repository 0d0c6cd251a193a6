-- Stand-ins for PostgreSQL's catalog. A definition may use only those above it.
-- What is not defined here falls through to DuckDB's own pg_catalog.

-- These four are filled from JSON that catalog.rs makes.

CREATE TEMP TABLE _pg_session AS
SELECT unnest(from_json(?::JSON, '[{"user_name": "VARCHAR", "process_id": "INTEGER", "database": "VARCHAR"}]'),
    recursive := true);

CREATE TEMP TABLE _pg_variables AS
SELECT unnest(from_json(?::JSON, '[{"name": "VARCHAR", "setting": "VARCHAR"}]'), recursive := true);

CREATE TEMP TABLE _pg_types AS
SELECT unnest(from_json(?::JSON, '[{"oid": "BIGINT", "array_oid": "BIGINT", "name": "VARCHAR", "sql_name": "VARCHAR",
    "length": "SMALLINT", "category": "VARCHAR"}]'), recursive := true);

CREATE TEMP TABLE _pg_columns AS
SELECT unnest(from_json(?::JSON, '[{"schema_oid": "BIGINT", "schema_name": "VARCHAR", "view_oid": "BIGINT",
    "view_name": "VARCHAR", "position": "SMALLINT", "name": "VARCHAR", "type_oid": "BIGINT", "modifier": "INTEGER"}]'),
    recursive := true);

-- The session.

CREATE TEMP MACRO current_user() AS (SELECT user_name FROM _pg_session);
CREATE TEMP MACRO session_user() AS (SELECT user_name FROM _pg_session);
CREATE TEMP MACRO pg_get_userbyid(_role) AS (SELECT user_name FROM _pg_session);
CREATE TEMP MACRO pg_backend_pid() AS (SELECT process_id FROM _pg_session);
CREATE TEMP MACRO pg_is_in_recovery() AS false;
CREATE TEMP MACRO pg_advisory_unlock_all() AS '';
CREATE TEMP MACRO pg_client_encoding() AS 'UTF8';
CREATE TEMP MACRO pg_encoding_to_char(_encoding) AS 'UTF8';

CREATE TEMP MACRO current_setting
    (_name) AS coalesce((SELECT setting FROM _pg_variables WHERE lower(name) = lower(_name)),
        error('unrecognized configuration parameter ' || _name)),
    (_name, _missing_ok) AS (SELECT setting FROM _pg_variables WHERE lower(name) = lower(_name));

CREATE TEMP MACRO version() AS (SELECT 'PostgreSQL ' || setting FROM _pg_variables WHERE name = 'server_version');

CREATE TEMP MACRO current_schemas(_implicit) AS
    list_concat(CASE WHEN _implicit THEN ['pg_catalog'] END, [current_schema()]);

CREATE TEMP VIEW pg_settings AS
SELECT name, setting, NULL::VARCHAR AS unit, '' AS category, '' AS short_desc, 'user' AS context, 'string' AS vartype
FROM _pg_variables;

CREATE TEMP VIEW pg_roles AS
SELECT 10::BIGINT AS oid, user_name AS rolname, false AS rolsuper, true AS rolinherit, false AS rolcreaterole,
    false AS rolcreatedb, true AS rolcanlogin, false AS rolreplication, -1 AS rolconnlimit,
    NULL::TIMESTAMPTZ AS rolvaliduntil, false AS rolbypassrls, NULL::VARCHAR[] AS rolconfig
FROM _pg_session;

CREATE TEMP VIEW pg_user AS
SELECT user_name AS usename, 10::BIGINT AS usesysid, false AS usecreatedb, false AS usesuper FROM _pg_session;

CREATE TEMP VIEW pg_database AS
SELECT 1::BIGINT AS oid, database AS datname, 10::BIGINT AS datdba, 6 AS encoding, 'c' AS datlocprovider,
    false AS datistemplate, true AS datallowconn, -1 AS datconnlimit, 0::BIGINT AS dattablespace, 'C' AS datcollate,
    'C' AS datctype, NULL::VARCHAR AS daticulocale, NULL::VARCHAR[] AS datacl
FROM _pg_session;

-- Schemas, views, columns and types.

CREATE TEMP VIEW pg_namespace AS
SELECT coalesce(min(oid), 2200)::BIGINT AS oid, nspname, 10::BIGINT AS nspowner, NULL::VARCHAR[] AS nspacl
FROM (SELECT schema_oid, schema_name FROM _pg_columns
    UNION VALUES (11, 'pg_catalog'), (12, 'information_schema'), (NULL, 'main')) AS schemas (oid, nspname)
GROUP BY nspname;

-- With no pages, DuckDB's postgres extension reads a view in one statement, and not by ranges of ctid.
CREATE TEMP VIEW pg_class AS
SELECT view_oid AS oid, view_name AS relname, schema_oid AS relnamespace, 0::BIGINT AS reltype, 0::BIGINT AS reloftype,
    10::BIGINT AS relowner, 0::BIGINT AS relam, 0::BIGINT AS relfilenode, 0::BIGINT AS reltablespace, 0 AS relpages,
    -1::FLOAT AS reltuples, 0 AS relallvisible, 0::BIGINT AS reltoastrelid, false AS relhasindex, false AS relisshared,
    'p' AS relpersistence, 'v' AS relkind, count(*)::SMALLINT AS relnatts, 0::SMALLINT AS relchecks,
    false AS relhasrules, false AS relhastriggers, false AS relhassubclass, false AS relrowsecurity,
    false AS relforcerowsecurity, true AS relispopulated, 'n' AS relreplident, false AS relispartition,
    NULL::VARCHAR[] AS relacl, NULL::VARCHAR[] AS reloptions, NULL::VARCHAR AS relpartbound
FROM _pg_columns
GROUP BY view_oid, view_name, schema_oid;

-- Drivers tell a type by the name of its typreceive. Npgsql needs the two pseudo-types.
CREATE TEMP VIEW pg_type AS
SELECT * EXCLUDE (stem), stem || 'in' AS typinput, stem || 'out' AS typoutput, stem || 'recv' AS typreceive,
    stem || 'send' AS typsend, 11::BIGINT AS typnamespace, 10::BIGINT AS typowner,
    if(typcategory IN ('P', 'X'), 'p', 'b') AS typtype, true AS typisdefined, ',' AS typdelim,
    0::BIGINT AS typrelid, 'x' AS typstorage, false AS typnotnull, 0::BIGINT AS typbasetype, -1 AS typtypmod,
    0 AS typndims, 0::BIGINT AS typcollation, NULL::VARCHAR AS typdefault
FROM (
    SELECT oid, name AS typname, length AS typlen, category AS typcategory, 0::BIGINT AS typelem, array_oid AS typarray,
        name || if(category IN ('D', 'T') OR name IN ('numeric', 'json', 'jsonb', 'uuid'), '_', '') AS stem
    FROM _pg_types
    UNION ALL
    SELECT array_oid, '_' || name, -1::SMALLINT, 'A', oid, 0, 'array_' FROM _pg_types
    UNION ALL
    VALUES (705, 'unknown', -2::SMALLINT, 'X', 0, 0, 'unknown'), (2278, 'void', 4::SMALLINT, 'P', 0, 0, 'void_'));

-- Only the functions that pg_type names.
CREATE TEMP VIEW pg_proc AS
SELECT 10000 + row_number() OVER (ORDER BY proname) AS oid, proname, 11 AS pronamespace, 10 AS proowner, 'f' AS prokind,
    false AS proretset, 0 AS pronargs, 2278 AS prorettype, []::INTEGER[] AS proargtypes,
    NULL::INTEGER[] AS proallargtypes, NULL::VARCHAR[] AS proargmodes, NULL::VARCHAR[] AS proargnames
FROM (SELECT DISTINCT unnest([typinput, typoutput, typreceive, typsend]) AS proname FROM pg_type);

CREATE TEMP VIEW pg_attribute AS
SELECT view_oid AS attrelid, name AS attname, type_oid AS atttypid, -1 AS attstattarget, typlen AS attlen,
    position AS attnum, (typelem <> 0)::INTEGER AS attndims, modifier AS atttypmod, 'x' AS attstorage,
    '' AS attcompression, false AS attnotnull, false AS atthasdef, false AS atthasmissing, '' AS attidentity,
    '' AS attgenerated, false AS attisdropped, true AS attislocal, 0 AS attinhcount, 0::BIGINT AS attcollation,
    NULL::VARCHAR[] AS attacl, NULL::VARCHAR[] AS attoptions, NULL::VARCHAR[] AS attfdwoptions
FROM _pg_columns JOIN pg_type ON pg_type.oid = type_oid;

CREATE TEMP MACRO pg_get_viewdef
    (_view) AS NULL::VARCHAR,
    (_view, _pretty) AS NULL::VARCHAR;

CREATE TEMP VIEW pg_views AS
SELECT DISTINCT schema_name AS schemaname, view_name AS viewname, user_name AS viewowner, NULL::VARCHAR AS definition
FROM _pg_columns, _pg_session;

CREATE TEMP MACRO format_type(_type, _modifier) AS (
    SELECT _t.sql_name
        || CASE WHEN _modifier >= 4 THEN format('({},{})', (_modifier - 4) >> 16, (_modifier - 4) & 65535) ELSE '' END
        || CASE WHEN _t.array_oid = _type THEN '[]' ELSE '' END
    FROM _pg_types _t
    WHERE _t.oid = _type OR _t.array_oid = _type);

CREATE TEMP MACRO to_regtype(_name) AS (SELECT _t.oid FROM _pg_types _t WHERE _name IN (_t.name, _t.sql_name));

CREATE TEMP MACRO to_regclass(_name) AS coalesce(try_cast(_name AS BIGINT), (
    SELECT min(_c.view_oid)
    FROM _pg_columns _c
    WHERE lower(replace(_name, '"', '')) IN
        (lower(_c.schema_name || '.' || _c.view_name), if(_c.schema_name = current_schema(), lower(_c.view_name), NULL))));

CREATE TEMP MACRO _pg_relation(_name) AS coalesce(to_regclass(_name),
    if(_name IS NULL OR starts_with(_name, 'pg_'), NULL, error('relation ' || _name || ' does not exist')));

-- What a view does not have. Clients join these all the same.

CREATE TEMP VIEW pg_tables AS
SELECT '' AS schemaname, '' AS tablename, '' AS tableowner, '' AS tablespace, false AS hasindexes, false AS hasrules,
    false AS hastriggers, false AS rowsecurity
WHERE false;

CREATE TEMP VIEW pg_matviews AS SELECT '' AS schemaname, '' AS matviewname, '' AS matviewowner WHERE false;
CREATE TEMP VIEW pg_attrdef AS SELECT 0 AS oid, 0 AS adrelid, 0 AS adnum, '' AS adbin WHERE false;
CREATE TEMP VIEW pg_description AS SELECT 0 AS objoid, 0 AS classoid, 0 AS objsubid, '' AS description WHERE false;
CREATE TEMP VIEW pg_collation AS SELECT 0 AS oid, '' AS collname, 0 AS collnamespace WHERE false;
CREATE TEMP VIEW pg_enum AS SELECT 0 AS oid, 0 AS enumtypid, 0 AS enumsortorder, '' AS enumlabel WHERE false;
CREATE TEMP VIEW pg_auth_members AS SELECT 0 AS roleid, 0 AS member WHERE false;
CREATE TEMP VIEW pg_opclass AS SELECT 0 AS oid, '' AS opcname, false AS opcdefault WHERE false;
CREATE TEMP VIEW pg_inherits AS SELECT 0 AS inhrelid, 0 AS inhparent, 0 AS inhseqno WHERE false;
CREATE TEMP VIEW pg_extension AS SELECT 0 AS oid, '' AS extname, 0 AS extnamespace, '' AS extversion WHERE false;

CREATE TEMP VIEW pg_stat_user_tables AS
SELECT 0 AS relid, '' AS schemaname, '' AS relname, 0::BIGINT AS n_live_tup WHERE false;

CREATE TEMP VIEW pg_trigger AS
SELECT 0 AS oid, 0 AS tgrelid, '' AS tgname, 0 AS tgfoid, 0 AS tgconstraint, 0 AS tgconstrrelid, '' AS tgenabled,
    false AS tgisinternal
WHERE false;

CREATE TEMP VIEW pg_index AS
SELECT 0 AS indexrelid, 0 AS indrelid, 0 AS indnatts, 0 AS indnkeyatts, false AS indisunique, false AS indisprimary,
    false AS indnullsnotdistinct, false AS indisclustered, false AS indisvalid, false AS indisreplident,
    [0] AS indkey, [0] AS indoption, [0] AS indclass, '' AS indexprs, '' AS indpred
WHERE false;

CREATE TEMP VIEW pg_constraint AS
SELECT 0 AS oid, '' AS conname, 0 AS connamespace, '' AS contype, false AS condeferrable, false AS condeferred,
    false AS convalidated, 0 AS conrelid, 0 AS contypid, 0 AS conindid, 0 AS conparentid, 0 AS confrelid,
    '' AS confupdtype, '' AS confdeltype, '' AS confmatchtype, [0] AS conkey, [0] AS confkey, '' AS conbin
WHERE false;

CREATE TEMP VIEW pg_range AS SELECT 0 AS rngtypid, 0 AS rngsubtype, 0 AS rngmultitypid, 0 AS rngcollation WHERE false;

CREATE TEMP VIEW pg_indexes AS
SELECT '' AS schemaname, '' AS tablename, '' AS indexname, '' AS tablespace, '' AS indexdef WHERE false;

CREATE TEMP VIEW pg_stats AS
SELECT '' AS schemaname, '' AS tablename, '' AS attname, 0::FLOAT AS null_frac, 0 AS avg_width, 0::FLOAT AS n_distinct
WHERE false;
