-- The workload in other shapes. Each is a select list over a day of it, which is cut into sources by `source`.
-- `cluster` is the same for the rows that belong together.
CREATE TABLE bench.shapes (position serial, name text, columns text, key text, source text DEFAULT 'source',
                           second_day text DEFAULT 'w.day2', cluster text DEFAULT 'person');
CREATE TABLE bench.landed (LIKE bench.shapes);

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
UPDATE bench.shapes SET cluster = 'CASE WHEN person % 10 = 0 THEN person / 300 * 300 ELSE person END' WHERE name = 'skewed clusters';

CREATE VIEW bench.half_changed AS
SELECT source, id, person, first_name, last_name, dob, tax_id, email,
       CASE WHEN hashtext(id) % 2 = 0 THEN reverse(phone) ELSE phone END AS phone, street, city, zip,
       updated_at + CASE WHEN hashtext(id) % 2 = 0 THEN interval '1 day' ELSE '0' END AS updated_at
FROM w.day2;

-- Puts about `records` rows of a day into whole.day1 or whole.day2, and cuts them into the sources in schema `shape`.
CREATE PROCEDURE bench.land_shape(shape_name text, day integer, records bigint) LANGUAGE plpgsql AS $$
DECLARE
  it bench.shapes := (SELECT s FROM bench.shapes s WHERE name = shape_name);
  whole text := 'whole.day' || day;
  source text;
BEGIN
  IF day = 1 THEN
    DROP SCHEMA IF EXISTS shaped, prepared, whole CASCADE;
    CREATE SCHEMA whole;
    TRUNCATE bench.landed;
    INSERT INTO bench.landed SELECT it.*;
  END IF;
  EXECUTE format('CREATE UNLOGGED TABLE %s AS SELECT %s AS part, %s AS cluster, %s FROM %s WHERE person < %s', whole,
                 it.source, it.cluster, it.columns, CASE day WHEN 1 THEN 'w.day1' ELSE it.second_day END, ceil(records * 0.45));
  EXECUTE format('CREATE OR REPLACE VIEW whole.labels AS SELECT part AS source_name, er.key(%s) AS source_key, cluster AS label FROM %s', it.key, whole);
  DROP SCHEMA IF EXISTS shape CASCADE;
  CREATE SCHEMA shape;
  FOR source IN EXECUTE 'SELECT DISTINCT part FROM ' || whole LOOP
    EXECUTE format('CREATE TABLE shape.%1$I AS SELECT %2$s FROM %3$s WHERE part = %1$L', source,
                   (SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = whole::regclass AND attnum > 2), whole);
  END LOOP;
END $$;

-- The entity `shaped`, for what is in schema `shape`.
CREATE PROCEDURE bench.create_shaped() LANGUAGE plpgsql AS $$
DECLARE
  shape_name text := (SELECT name FROM bench.landed);
  key text := (SELECT key FROM bench.landed);
  sources text[] := ARRAY(SELECT tablename FROM pg_tables WHERE schemaname = 'shape' ORDER BY 1);
  source text;
BEGIN
  CALL er.create_entity('shaped', CASE shape_name WHEN 'all text' THEN 'w.crm' ELSE 'shape.' || sources[1] END, exclude => key, batch_group => 'nightly');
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

-- As autovacuum would have.
CREATE PROCEDURE bench.analyze_shaped() LANGUAGE plpgsql AS $$
BEGIN
  EXECUTE (SELECT 'ANALYZE ' || string_agg(format('shaped.%I', tablename), ', ') FROM pg_tables WHERE schemaname = 'shaped');
END $$;
