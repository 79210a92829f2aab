{# The inputs of each line of JSON, as text. scan, inputs: as for parse_rows. #}
{% import "read/files.sql" as files %}
{% set options = scan.options %}
SELECT
  {% for input in inputs %}
  coalesce(
    {%- for pointer in options.found.get(input.name, []) %}
    texts[{{ options.pointers.index(pointer) + 1 }}],
    {%- endfor %} NULL::string) AS {{ input.name }},
  {% endfor %}
  _file,
  _json,
  _fault
FROM (
  SELECT
    {{ files.number(scan.parts) }} AS _file,
    json::string AS _json,
    CASE
      WHEN json IS NULL THEN 'it is not valid JSON'
      WHEN NOT prefix(json, '{') THEN 'it is not a JSON object'
      WHEN strlen(json) <= {{ options.nesting * 2 }} THEN NULL
      WHEN strlen(replace(replace(json, '[', ''), '{', '')) >= strlen(json) - {{ options.nesting }}
        THEN NULL
      {% set marks %}regexp_replace(json, '"(?:[^"\\]|\\.)*"|[^][{}"]+', '', 'g'){% endset %}
      -- Counting the depth is slow, so a plain run of brackets is looked for first.
      WHEN CASE WHEN regexp_matches({{ marks }}, '[[{]{{ "{%d}" % (options.nesting + 1) }}') THEN 1 ELSE list_reduce(
        string_split({{ marks }}, ''),
        lambda depth, mark: CASE
          WHEN depth > {{ options.nesting }} OR mark IN ('[', '{') THEN depth + 1 ELSE depth - 1
        END,
        0
      ) END > 0 THEN 'it is nested deeper than the limit of {{ options.nesting }}'
    END AS _fault,
    json_extract_string(
      {% if options.exact and (not quick or "decimal" in inputs | join(attribute="type")) %}
      -- DuckDB would pass these numbers through a double, so the long ones are made strings.
      regexp_replace(
        json,
        {{ ('((?:' ~ options.exact ~ ')\\s*:\\s*)(-?(?:[\\d.]{17,}(?:[eE][-+]?\\d+)?))') | literal }},
        '\1"\2"', 'g'
      ),
      {% else %}
      json,
      {% endif %}
      [{{ options.pointers | map("literal") | join(", ") or "'/'" }}]
    ) AS texts
  FROM {{ files.json_lines(scan.parts, options.limit) }}
)
