-- A long run of combining marks in the wrong order. Sorted by insertion, each of these would take many minutes.
SET client_min_messages = warning;
CREATE SCHEMA marks;
CREATE TABLE marks.names AS
SELECT 1 AS id, 'a' || repeat(U&'\0301', 300000) || repeat(U&'\0316', 300000) AS name
UNION ALL SELECT 2, U&'\00C1' || repeat(U&'\0316', 300000) || repeat(U&'\0301', 299999)
UNION ALL SELECT 3, 'a' || repeat(U&'\0301\0316', 299999);

-- The result is Unicode's composed form: the lower class comes first, and one accent joins the letter.
SELECT er.clean_space(name) = U&'\00E1' || repeat(U&'\0316', 300000) || repeat(U&'\0301', 299999) AS is_composed,
       er.clean_email(name) IS NULL AS is_no_email, er.clean_phone(name) IS NULL AS is_no_phone,
       er.fold(name || 'B'), er.agreement(name, 'A', 'name')
FROM marks.names WHERE id = 1;

-- The first two differ only in case and in Unicode form.
CALL er.create_entity('marked', 'marks.names', exclude => 'id');
CALL er.add_source('marked', 'names', 'marks.names', key => 'id');
CALL er.add_match_rule('marked', 'same_name', 'name');
CALL er.run('marked');
SELECT array_agg(source_key ORDER BY source_key) FROM marked.xref GROUP BY global_id ORDER BY 1;

CALL er.drop_entity('marked');
DROP SCHEMA marks CASCADE;
