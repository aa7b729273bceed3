CREATE PROCEDURE er.add_hook(entity text, point text, routine text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.add_hook IS 'has each batch call a routine (entity, batch_id, source, relation) at that point';

CREATE PROCEDURE er_internal.add_hook(entity text, point text, routine text) LANGUAGE sql AS $$
  INSERT INTO er_hooks
  SELECT er_internal.one_of('point', $2, 'post_landing', 'post_stage', 'post_merge', 'post_survive'), $3, coalesce(max(position), 0) + 1
  FROM er_hooks ON CONFLICT DO NOTHING
$$;

CREATE PROCEDURE er.drop_hook(entity text, point text) LANGUAGE c AS 'MODULE_PATHNAME', 'er_configure';
COMMENT ON PROCEDURE er.drop_hook IS 'drops the hooks at that point';

CREATE PROCEDURE er_internal.drop_hook(entity text, point text) LANGUAGE sql AS $$
  SELECT er_internal.known('hook', $2, ARRAY(SELECT DISTINCT hook.point FROM er_hooks hook));
  DELETE FROM er_hooks hook WHERE hook.point = $2;
$$;
