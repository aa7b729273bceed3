-- The recipe for stable IDs, as docs/toolbox.md has it.
CREATE SCHEMA toolbox_recipe;
SET search_path = toolbox_recipe, public;
SET client_min_messages = warning;
CREATE TABLE people (id bigint, name text);
\set recipe `sed -n '/^## Stable IDs/,$p' docs/toolbox.md | sed -n '/^...sql$/,/^...$/p' | grep -v '^\W\W\W\(sql\)\?$'`
:recipe
CREATE VIEW shown AS SELECT global_id, array_agg(id ORDER BY id) AS members FROM person_ids GROUP BY 1 ORDER BY 1;

INSERT INTO people VALUES (1, 'Katharine Hepburn'), (2, 'Katherine Hepburn'), (3, 'Spencer Tracy'), (4, 'Cary Grant'),
  (5, 'Kate Houghton'), (6, 'James Stewart'), (7, 'James Stewartt');
CALL assign_ids();
TABLE shown;

-- A merge keeps the larger side's ID, a split gets a new one, and Grant's is not given to Hussey.
UPDATE people SET name = 'Katharine Hepburne' WHERE id = 5;
UPDATE people SET name = 'Roland Young' WHERE id = 7;
DELETE FROM people WHERE id = 4;
INSERT INTO people VALUES (0, 'Spencer Tracey'), (8, 'Ruth Hussey');
CALL assign_ids();
TABLE shown;

CREATE TABLE versions AS SELECT id, xmin::text AS written FROM person_ids;
CALL assign_ids();
SELECT count(*) AS written_again FROM person_ids JOIN versions USING (id) WHERE person_ids.xmin::text <> written;

DROP SCHEMA toolbox_recipe CASCADE;
