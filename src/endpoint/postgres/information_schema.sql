-- Stand-ins for information_schema. The quotes around a name mark it as a member of that schema.

CREATE TEMP VIEW "schemata" AS
SELECT database AS catalog_name, nspname AS schema_name, user_name AS schema_owner FROM pg_namespace, _pg_session;

CREATE TEMP VIEW "tables" AS
SELECT DISTINCT database AS table_catalog, schema_name AS table_schema, view_name AS table_name, 'VIEW' AS table_type,
    'NO' AS is_insertable_into, 'NO' AS is_typed
FROM _pg_columns, _pg_session;

CREATE TEMP VIEW "views" AS
SELECT DISTINCT database AS table_catalog, schema_name AS table_schema, view_name AS table_name,
    NULL::VARCHAR AS view_definition, 'NONE' AS check_option, 'NO' AS is_updatable, 'NO' AS is_insertable_into
FROM _pg_columns, _pg_session;

CREATE TEMP VIEW "columns" AS
SELECT database AS table_catalog, schema_name AS table_schema, view_name AS table_name, c.name AS column_name,
    position::INTEGER AS ordinal_position, NULL::VARCHAR AS column_default, 'YES' AS is_nullable,
    coalesce(t.sql_name, 'ARRAY') AS data_type, NULL::INTEGER AS character_maximum_length,
    NULL::INTEGER AS character_octet_length, if(modifier >= 4, (modifier - 4) >> 16, NULL) AS numeric_precision,
    if(modifier >= 4, 10, NULL) AS numeric_precision_radix,
    if(modifier >= 4, (modifier - 4) & 65535, NULL) AS numeric_scale,
    if(typcategory IN ('D', 'T'), if(typname = 'date', 0, 6), NULL) AS datetime_precision,
    NULL::VARCHAR AS character_set_catalog, NULL::VARCHAR AS character_set_schema, NULL::VARCHAR AS character_set_name,
    NULL::VARCHAR AS collation_catalog, NULL::VARCHAR AS collation_schema, NULL::VARCHAR AS collation_name,
    NULL::VARCHAR AS domain_catalog, NULL::VARCHAR AS domain_schema,
    NULL::VARCHAR AS domain_name, database AS udt_catalog, 'pg_catalog' AS udt_schema,
    typname AS udt_name, 'NO' AS is_identity, 'NEVER' AS is_generated, NULL::VARCHAR AS generation_expression,
    'NO' AS is_updatable
FROM _pg_columns c JOIN pg_type ON pg_type.oid = type_oid LEFT JOIN _pg_types t ON t.oid = type_oid, _pg_session;

CREATE TEMP VIEW "table_constraints" AS FROM system.information_schema.table_constraints WHERE false;
CREATE TEMP VIEW "key_column_usage" AS FROM system.information_schema.key_column_usage WHERE false;
CREATE TEMP VIEW "constraint_column_usage" AS FROM system.information_schema.constraint_column_usage WHERE false;
CREATE TEMP VIEW "referential_constraints" AS FROM system.information_schema.referential_constraints WHERE false;

-- Drivers call this on an index's columns, and there is no index.
CREATE TEMP MACRO "_pg_expandarray"(_list) AS {'x': _list[1], 'n': 1};
