-- The workload in other shapes. Each is a select list over a day of it, which is cut into sources by `source`.
CREATE SCHEMA shape;
CREATE TABLE bench.shapes (position serial, name text, columns text, key text, source text DEFAULT 'source', second_day text DEFAULT 'w.day2');

\set usual 'first_name, last_name, dob, tax_id, email, phone, street, city, zip, updated_at'
INSERT INTO bench.shapes (name, columns, key) VALUES
  ('the workload', 'id, ' || :'usual', 'id'),
  ('60 columns', 'id, ' || :'usual' || (SELECT string_agg(format(', %s AS extra_%s', CASE i % 2 WHEN 0 THEN 'hashtext(city) % ' || i ELSE 'left(street, 8)' END, i), '')
                                        FROM generate_series(1, 50) i), 'id'),
  ('texts of 1 to 3 kB', 'id, ' || :'usual' || ', repeat(md5(city) || street, 20 + abs(hashtext(zip)) % 40) AS note', 'id'),
  ('uuid keys', 'md5(id)::uuid AS id, ' || :'usual', 'id'),
  ('composite keys', 'substr(id, 2)::int % 97 AS branch, substr(id, 2)::int / 97 AS id, ' || :'usual', 'branch, id'),
  ('all text', 'id, ' || replace(replace(:'usual', 'dob', 'dob::text'), 'updated_at', 'updated_at::text'), 'id'),
  ('skewed clusters', 'id, ' || replace(:'usual', 'tax_id', $$CASE WHEN person % 10 = 0 THEN (person / 300)::text ELSE tax_id END AS tax_id$$), 'id'),
  ('child datasets', 'id, ' || :'usual', 'id');
INSERT INTO bench.shapes (name, columns, key, source) VALUES ('40 sources', 'id, ' || :'usual', 'id', $$'s' || substr(id, 2)::int % 40$$);
INSERT INTO bench.shapes (name, columns, key, second_day) VALUES ('half changed', 'id, ' || :'usual', 'id', 'bench.half_changed');

CREATE VIEW bench.half_changed AS
SELECT source, id, person, first_name, last_name, dob, tax_id, email,
       CASE WHEN hashtext(id) % 2 = 0 THEN reverse(phone) ELSE phone END AS phone, street, city, zip,
       updated_at + CASE WHEN hashtext(id) % 2 = 0 THEN interval '1 day' ELSE '0' END AS updated_at
FROM w.day2;

-- Fills schema `shape` with about `records` rows of a day.
CREATE PROCEDURE bench.land_shape(shape_name text, day integer, records bigint) LANGUAGE plpgsql AS $$
DECLARE
  it bench.shapes := (SELECT s FROM bench.shapes s WHERE name = shape_name);
  source text;
BEGIN
  EXECUTE format('CREATE TEMP TABLE day ON COMMIT DROP AS SELECT %s AS part, %s FROM %s WHERE person < %s * 0.45',
                 it.source, it.columns, CASE day WHEN 1 THEN 'w.day1' ELSE it.second_day END, records);
  DROP SCHEMA shape CASCADE;
  CREATE SCHEMA shape;
  FOR source IN SELECT DISTINCT part FROM pg_temp.day LOOP
    EXECUTE format('CREATE TABLE shape.%1$I AS SELECT %2$s FROM pg_temp.day WHERE part = %1$L', source,
                   (SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = 'pg_temp.day'::regclass AND attnum > 1));
  END LOOP;
END $$;

-- The entity `shaped`, for what is in schema `shape`.
CREATE PROCEDURE bench.create_shaped(shape_name text) LANGUAGE plpgsql AS $$
DECLARE
  key text := (SELECT key FROM bench.shapes WHERE name = shape_name);
  sources text[] := ARRAY(SELECT tablename FROM pg_tables WHERE schemaname = 'shape' ORDER BY 1);
  source text;
BEGIN
  DROP SCHEMA IF EXISTS shaped CASCADE;
  CALL er.create_entity('shaped', CASE shape_name WHEN 'all text' THEN 'w.crm' ELSE 'shape.' || sources[1] END, exclude => key);
  IF shape_name = 'child datasets' THEN
    CALL er.add_dataset('shaped', 'address', 'w.crm', 'id, first_name, last_name, dob, tax_id, email, phone, updated_at');
    CALL er.add_dataset('shaped', 'phone', 'w.crm', 'id, first_name, last_name, dob, tax_id, email, street, city, zip');
    CALL er.set_survivorship('shaped', '(*): latest(updated_at)', dataset => 'phone', keep => 'best', group_by => 'phone');
  END IF;
  FOREACH source IN ARRAY sources LOOP
    CALL er.add_source('shaped', source, 'shape.' || source, key);
    IF shape_name = 'child datasets' THEN
      CALL er.add_source('shaped', source, 'shape.' || source, key, dataset => 'address', parent_key => key);
      CALL er.add_source('shaped', source, 'shape.' || source, key, dataset => 'phone', parent_key => key);
    END IF;
  END LOOP;
  CALL er.add_match_rule('shaped', 'same_tax_id', keys => 'tax_id');
  CALL er.add_match_rule('shaped', 'same_email', keys => 'email');
  CALL er.add_match_rule('shaped', 'same_name_birth_zip', keys => 'last_name, dob, zip');
  CALL er.set_survivorship('shaped', bench.rules());
END $$;
