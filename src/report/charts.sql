-- The pieces that er.report draws with. Arguments named `..._html` are markup; all other texts are escaped here.

CREATE FUNCTION er_internal.html(value text) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT replace(replace(replace(replace(regexp_replace(coalesce(value, '') COLLATE "C", '[\x01-\x1F\x7F]', ' ', 'g'),
                                         '&', '&amp;'), '<', '&lt;'), '>', '&gt;'), '"', '&quot;') COLLATE "default"
$$;

CREATE FUNCTION er_internal.show_count(count numeric) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT to_char(coalesce(count, 0), 'FM999,999,999,999,990')
$$;

CREATE FUNCTION er_internal.show_time(seconds numeric) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT CASE WHEN seconds < 0.01 THEN round(seconds * 1000, 1) || ' ms' WHEN seconds < 1 THEN round(seconds * 1000) || ' ms'
              WHEN seconds < 120 THEN round(seconds, 1) || ' s' ELSE round(seconds / 60, 1) || ' min' END
$$;

CREATE FUNCTION er_internal.percent(part numeric, whole numeric, digits integer DEFAULT 2) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT coalesce(round(100 * part / nullif(whole, 0), digits), 0) || '%'
$$;

-- A colour for each place in a list, readable on light and on dark. From the eighth on they are grey.
CREATE FUNCTION er_internal.colour(place bigint) RETURNS text IMMUTABLE LANGUAGE sql AS $$
  SELECT coalesce(('{#3f7fd9, #e08a1e, #23a38a, #a66bd6, #dd5f7a, #7fa32b, #35aed0}'::text[])[place], '#8b95a3')
$$;

-- A labelled bar of one or more parts, on a scale that ends at `longest`. `paints` are classes of the style sheet.
CREATE FUNCTION er_internal.bar(label text, figure text, longest numeric, parts numeric[], paints text[] DEFAULT '{c1}',
                                names text[] DEFAULT NULL) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT format('<div class="bar"><span>%1$s</span><svg role="img" aria-label="%2$s">%3$s</svg><b>%2$s</b></div>' || E'\n',
    er_internal.html(label), er_internal.html(figure),
    string_agg(format('<rect class="%s" x="%s" width="%s" height="100%%">%s</rect>', paint, er_internal.percent(start, longest),
                      er_internal.percent(greatest(part, longest / 200), longest),  -- so that a small part still shows
                      CASE WHEN name IS NOT NULL THEN format('<title>%s: %s</title>', er_internal.html(name), er_internal.show_count(part)) END),
               '' ORDER BY place))
  FROM (SELECT *, sum(part) OVER (ORDER BY place) - part AS start
        FROM unnest(parts, paints, names) WITH ORDINALITY given (part, paint, name, place) WHERE part > 0) drawn
$$;

-- A column for each batch. `figures` are the heights as text.
CREATE FUNCTION er_internal.column_chart(title text, batches text[], heights numeric[], figures text[], paints text[])
RETURNS text STABLE LANGUAGE sql AS $$
  SELECT format('<figure><figcaption>%1$s<b>%2$s</b></figcaption><small>%3$s</small><svg role="img" aria-label="%1$s">%4$s</svg></figure>' || E'\n',
    er_internal.html(title), er_internal.html(figures[cardinality(figures)]),
    er_internal.html((array_agg(figure ORDER BY height DESC))[1]),
    string_agg(format('<rect class="%s" x="%s" width="%s" y="%s" height="%s" rx="1.5"><title>%s: %s</title></rect>', paint,
                      er_internal.percent(place - 0.9, slots), er_internal.percent(0.8, slots),
                      er_internal.percent(1 - share, 1), er_internal.percent(share, 1), er_internal.html(batch), er_internal.html(figure)),
               '' ORDER BY place))
  FROM (SELECT *, greatest(cardinality(batches), 8) AS slots,
               greatest(height / nullif(max(height) OVER (), 0), CASE WHEN height > 0 OR paint = 'gone' THEN 0.03 ELSE 0 END) AS share
        FROM unnest(batches, heights, figures, paints) WITH ORDINALITY given (batch, height, figure, paint, place)) drawn
$$;

CREATE FUNCTION er_internal.legend(names text[], paints text[]) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT '<ul class="legend">' || string_agg(format('<li><i class="%s"></i>%s</li>', paint, er_internal.html(name)), '' ORDER BY place) || '</ul>'
  FROM unnest(names, paints) WITH ORDINALITY given (name, paint, place)
$$;

CREATE FUNCTION er_internal.card(title text, about text, chart_html text, if_empty text) RETURNS text STABLE LANGUAGE sql AS $$
  SELECT format(E'<section><h2>%s</h2><p>%s</p>\n%s</section>\n', er_internal.html(title), er_internal.html(about),
                coalesce(chart_html, format('<p class="empty">%s</p>', er_internal.html(if_empty))))
$$;

CREATE FUNCTION er_internal.style_sheet() RETURNS text STABLE LANGUAGE sql AS $$
  SELECT $css$
:root { color-scheme: light dark; --page: #f3f5f8; --card: #fff; --ink: #1b2330; --soft: #5d6878; --line: #e1e6ed; --track: #eef1f6 }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --card: #1a2029; --ink: #e6eaf0; --soft: #98a3b3; --line: #2a323e; --track: #232b36 }
}
* { box-sizing: border-box; margin: 0 }
body { max-width: 74rem; margin: auto; padding: clamp(1rem, 3vw, 2rem); background: var(--page); color: var(--ink);
       font: 15px/1.45 system-ui, sans-serif; font-variant-numeric: tabular-nums; overflow-wrap: anywhere }
h1 { font-size: 1.7rem; line-height: 1.2 }
h1 span, p, dt, small, .legend { color: var(--soft); font-weight: 400 }
h2 { font-size: 1rem }
header p { margin-top: .35rem }
header .error { margin-top: 1rem; padding: .7rem 1rem; border-left: 4px solid #dc4f4f; border-radius: 4px; background: #dc4f4f22; color: var(--ink) }
dl { display: flex; flex-wrap: wrap; gap: 1rem; margin: 1.4rem 0 1rem }
dl div { flex: 1 8.5rem }
time { white-space: nowrap }
dl div, section { padding: .9rem 1.1rem; border: 1px solid var(--line); border-radius: 10px; background: var(--card); break-inside: avoid }
dt, section p, .legend, .bar, figcaption { font-size: .87rem }
dd { font-size: 1.5rem; font-weight: 600 }
main { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem }
@media (min-width: 52rem) { main { grid-template-columns: repeat(2, minmax(0, 1fr)) } section:last-child { grid-column: 1 / -1 } }
h2 + p { margin-bottom: .8rem }
.empty { padding: 1.5rem 0; text-align: center; font-style: italic }
.bar { display: grid; grid-template-columns: 35% minmax(0, 1fr) 4.8rem; gap: .6rem; align-items: center; padding: .2rem 0 }
.bar svg { width: 100%; height: 1rem; border-radius: 3px; background: var(--track) }
.bar b { text-align: right; font-weight: 600; white-space: nowrap }
@media (max-width: 32rem), (min-width: 52rem) and (max-width: 64rem) {
  .bar { grid-template-columns: minmax(0, 1fr) auto; gap: .15rem .6rem }
  .bar svg { grid-area: 2 / 1 / 3 / 3; height: .55rem }
}
.legend { display: flex; flex-wrap: wrap; gap: .2rem 1rem; margin-top: .7rem; padding: 0; list-style: none }
.legend i { display: inline-block; width: .65rem; height: .65rem; margin-right: .35rem; border-radius: 2px; background: var(--paint); print-color-adjust: exact }
.trend { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(13rem, 100%), 1fr)); gap: 1.2rem 2rem }
figcaption { display: flex; justify-content: space-between }
figure small { font-size: .72rem }
figure svg { display: block; width: 100%; height: 6rem; border-top: 1px dashed var(--line); border-bottom: 1px solid var(--soft) }
rect { fill: var(--paint) }
.new { --paint: #23a38a } .updated { --paint: #3f7fd9 } .gone { --paint: #dc4f4f } .warned { --paint: #e08a1e } .plain { --paint: #8b95a3 }
$css$ || string_agg(format('.c%s { --paint: %s }', place, er_internal.colour(place)), ' ' ORDER BY place)
  FROM generate_series(1, 8) place
$$;
