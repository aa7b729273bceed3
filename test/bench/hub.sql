-- The extension's set-up for workload.sql, with the sources and rules of plain_sql.sql.
CREATE SCHEMA bench;

CREATE FUNCTION bench.rules() RETURNS text IMMUTABLE RETURN $$
  first_name: longest;
  last_name, dob, tax_id: most_frequent_nonblank;
  email, phone: latest(updated_at);
  (street, city, zip): SIZEOF(c.street) > 0 THEN latest(updated_at);
  updated_at: max;
$$;

-- A new entity without match rules, fed by the tables crm, billing and web of schema `landing`.
CREATE PROCEDURE bench.create_unmatched(entity text, landing text) LANGUAGE plpgsql AS $$
DECLARE source text;
BEGIN
  IF to_regnamespace(entity) IS NOT NULL THEN
    CALL er.drop_entity(entity);
  END IF;
  CALL er.create_entity(entity, template => 'w.crm', exclude => 'id');
  FOREACH source IN ARRAY ARRAY['crm', 'billing', 'web'] LOOP
    EXECUTE format('CALL er.add_source(%L, %L, %L, key => %L)', entity, source, landing || '.' || source, 'id');
  END LOOP;
  CALL er.set_survivorship(entity, bench.rules());
END $$;

CREATE PROCEDURE bench.create_hub(entity text, landing text = 'w') LANGUAGE plpgsql AS $$
BEGIN
  CALL bench.create_unmatched(entity, landing);
  CALL er.add_match_rule(entity, 'same_tax_id', keys => 'tax_id');
  CALL er.add_match_rule(entity, 'same_email', keys => 'email');
  CALL er.add_match_rule(entity, 'same_name_birth_zip', keys => 'last_name, dob, zip');
END $$;

CREATE PROCEDURE bench.add_quality_rules(entity text) LANGUAGE plpgsql AS $$
BEGIN
  CALL er.add_cleanser(entity, 'trim_first_name', 'first_name', 'trim(first_name)');
  CALL er.add_cleanser(entity, 'trim_last_name', 'last_name', 'trim(last_name)');
  CALL er.add_cleanser(entity, 'lower_email', 'email', 'lower(email)');
  CALL er.add_cleanser(entity, 'bare_phone', 'phone', $r$replace(phone, '-', '')$r$);
  CALL er.add_cleanser(entity, 'unknown_birth', 'dob', $r$nullif(dob, '1900-01-01')$r$);
  CALL er.add_check(entity, 'plausible_birth', $r$dob BETWEEN '1900-01-01' AND '2020-01-01'$r$);
  CALL er.add_check(entity, 'tax_id_length', 'length(tax_id) = 9');
  CALL er.add_check(entity, 'email_shape', $r$email LIKE '%@%'$r$);
  CALL er.add_check(entity, 'zip_length', 'length(zip) = 5');
  CALL er.add_check(entity, 'has_name', 'coalesce(first_name, last_name) IS NOT NULL', severity => 'warn');
END $$;

-- The same landing tables with about 10,000 records, for the jobs whose time should not depend on the hub's size.
CREATE SCHEMA few;
SELECT format('CREATE TABLE few.%1$I AS SELECT * FROM w.%1$I WHERE id IN (SELECT id FROM w.day1 WHERE person < 4500)', source)
FROM unnest(ARRAY['crm', 'billing', 'web']) source \gexec
VACUUM ANALYZE few.crm, few.billing, few.web;
