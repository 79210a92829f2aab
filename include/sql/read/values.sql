{# Macros that make a typed value of text, or NULL if it does not fit.

   A bare cast is not enough: it rounds 1.5 into an int, takes 0x10 and 1_000, and drops an
   offset. So text is first brought to a form that a cast reads exactly. Each CASE tries the
   cheapest test first, and only the values that fail it pay for the next.

   quick: leave out the unusual spellings, which take longer to plan than a small file to read. #}

{% set ISO = '\\d{4}-\\d\\d-\\d\\d([ T]\\d\\d:\\d\\d:\\d\\d(\\.\\d+)?(Z|[+-][01]\\d(:?[0-5]\\d)?)?)?' %}
{% set ONE_WAY_DATES = [
  '%Y-%m-%d', '%Y/%m/%d', '%Y.%m.%d', '%d.%m.%Y', '%d %b %Y', '%d %B %Y', '%d-%b-%Y', '%d/%b/%Y',
  '%b %d, %Y', '%B %d, %Y', '%b %d %Y', '%B %d %Y', '%a, %d %b %Y', '%A, %B %d, %Y', '%A, %d %B %Y',
] %}
{% set MICROSECONDS = {'epoch_s': 1000000, 'epoch_ms': 1000, 'epoch_us': 1} %}

{# Names a value inside an expression, so that it is worked out once. #}
{% macro let(name, value) -%}
list_transform([{{ value }}], lambda {{ name }}: {{ caller() }})[1]
{%- endmacro %}

{% macro trimmed(text) -%}
trim({{ text }}, ' ' || chr(9) || chr(160) || chr(8239))
{%- endmacro %}

{% macro quoted(text) -%}
'''' || left({{ text }}::string, 200) || ''''
{%- endmacro %}

{# Text with a decimal point. Typed formats keep their own point whatever `decimal` says. #}
{% macro pointed(text, comma, only_comma) -%}
{% if not comma %}{{ text }}
{%- else %}translate({{ text }}, {{ "',.', '.,'" if only_comma else "',', '.'" }}){% endif %}
{%- endmacro %}

{% macro exact(text, type, scale, round=false, quick=false) -%}
{% set value = "try_cast(%s AS %s)" % (text, type) %}
CASE
  WHEN {{ value }}::string = {{ text }} THEN {{ value }}
  {% if scale or not quick %}
  WHEN regexp_full_match({{ text }}, '-?\d+(\.\d{{ "*" if round else "{0,%d}0*" % scale }})?') THEN {{ value }}
  {% endif %}
  {% if not quick %}
  WHEN {{ text }} IS NOT NULL THEN try_cast(_read_exact({{ text }}, {{ scale }}, {{ round }}) AS {{ type }})
  {% endif %}
END
{%- endmacro %}

{% macro floating(text, type) -%}
CASE WHEN NOT contains({{ text }}, '_') THEN
  coalesce(try_cast({{ text }} AS {{ type }}), try_cast(replace({{ trimmed(text) }}, '−', '-') AS {{ type }}))
END
{%- endmacro %}

{% macro boolean(text) -%}
CASE
  WHEN {{ text }} IN ('true', 'false', '1', '0') THEN {{ text }} IN ('true', '1')
  WHEN lower({{ trimmed(text) }}) IN ('true', 't', 'yes', 'y', '1', '1.0') THEN true
  WHEN lower({{ trimmed(text) }}) IN ('false', 'f', 'no', 'n', '0', '0.0') THEN false
END
{%- endmacro %}

{# The instant of a local time. ICU takes the later of a repeated time, so the day before's offset
   is tried first. #}
{% macro in_zone(local, zone) -%}
{% if zone == "UTC" %}{{ local }}
{%- else %}
{% call let("wall", local) %}
  {% call let("early", "timezone(%s, wall - INTERVAL 24 HOUR)::timestamp + INTERVAL 24 HOUR" % (zone | literal)) %}
    CASE WHEN timezone({{ zone | literal }}, early::timestamptz) = wall THEN early
    ELSE timezone({{ zone | literal }}, wall)::timestamp END
  {% endcall %}
{% endcall %}
{% endif %}
{%- endmacro %}

{% macro from_iso(text, zone) -%}
CASE
  WHEN suffix({{ text }}, 'Z') THEN try_cast({{ text }} AS timestamp)
  WHEN contains({{ text }}, '+') OR contains({{ text }}[11:], '-')
    THEN try_cast({{ text }} AS timestamptz)::timestamp
  ELSE {{ in_zone("try_cast(%s AS timestamp)" % text, zone) }}
END
{%- endmacro %}

{% macro moment(text, format, zone, quick=false) -%}
{% if format == "epoch_ns" %}
{% call let("nanos", exact(text, "decimal(38,0)", 0, quick=quick) ~ "::hugeint") %}
  try(make_timestamp(((nanos - (nanos % 1000 + 1000) % 1000) // 1000)::bigint))
{% endcall %}
{% elif format in MICROSECONDS %}
CASE
  WHEN try_cast({{ text }} AS bigint)::string = {{ text }}
    THEN try(make_timestamp({{ text }}::bigint * {{ MICROSECONDS[format] }}))
  ELSE try(make_timestamp(
    ({{ exact(text, "decimal(28,6)", 6, true, quick=quick) }} * {{ MICROSECONDS[format] }})::bigint))
END
{% elif format %}
{% set parsed = "try_strptime(%s, %s)::timestamp" % (trimmed(text), format | literal) %}
-- strptime would take 26 for the year 0026, and words such as "epoch" for a time.
CASE WHEN regexp_matches({{ text }}, '\d{{ "{4}" if "%Y" in format }}') THEN
  {{ parsed if "%z" in format or "%Z" in format else in_zone(parsed, zone) }}
END
{% else %}
CASE
  WHEN {{ text }} LIKE '2___-__-_____:__:__' THEN {{ in_zone("try_cast(%s AS timestamp)" % text, zone) }}
  WHEN {{ text }} LIKE '2___-__-_____:__:__Z' THEN try_cast({{ text }} AS timestamp)
  WHEN regexp_full_match({{ text }}, {{ ISO | literal }}) THEN {{ from_iso(text, zone) }}
  {% if not quick %}
  WHEN {{ text }} IS NOT NULL THEN
    {% call let("iso", "_read_iso(%s)" % text) %}{{ from_iso("iso", zone) }}{% endcall %}
  {% endif %}
END
{% endif %}
{%- endmacro %}

{# Not empty if the file's bytes have shown that a cast of this number is right, or fails. #}
{% macro is_proven(field, scan, source, quick) -%}
{{ "yes" if quick and scan.plain_digits and source.decimal == "."
  and field.type not in ("string", "boolean", "date", "timestamp") }}
{%- endmacro %}

{# The value of an input. kind: how it is stored, if not as text. A date is given as a timestamp. #}
{% macro typed(input, field, kind, scan, source, digits, quick) -%}
{% set zone = source.timezone if field.type == "timestamp" else "UTC" %}
{% set number = pointed(input, source.decimal == ",", scan.format == "csv") %}
{% if kind == "number" %}try_cast({{ input }} AS {{ field.type }})
{% elif kind %}{{ in_zone("try_cast(%s AS timestamp)" % input, zone if kind == "local" else "UTC") }}
{% elif field.type == "string" %}{{ input }}
{% elif field.type == "boolean" %}{{ boolean(input) }}
{% elif field.type in ("date", "timestamp") %}{{ moment(input, field.format, zone, quick) }}
{% elif is_proven(field, scan, source, quick) %}
  {% if field.type.startswith("decimal") and not field.round %}
CASE WHEN instr({{ input }}, '.') = 0 OR strlen({{ input }}) - instr({{ input }}, '.') <= {{ digits[1] }}
  OR rtrim({{ input }}, '0') NOT LIKE '%._{{ "_" * digits[1] }}%' THEN CAST({{ input }} AS {{ field.type }}) END
  {% else %}
CAST({{ input }} AS {{ field.type }})
  {% endif %}
{% elif digits %}
{{ exact(number, field.type, digits[1], field.round, quick) }}
{% else %}{{ floating(number, field.type) }}
{% endif %}
{%- endmacro %}

{# A value if it is one that both engines can store, else NULL. Adding 0 makes -0.0 into 0.0. #}
{% macro storable(value, type) -%}
{% if type in ("float", "double") %}CASE WHEN isfinite({{ value }}) THEN {{ value }} + 0::{{ type }} END
{% elif type in ("date", "timestamp") %}
CASE WHEN {{ value }} BETWEEN TIMESTAMP '0001-01-01' AND TIMESTAMP '9999-12-31 23:59:59.999999'
  {{ "AND %s = %s::date" % (value, value) if type == "date" }} THEN {{ value }}::{{ type }} END
{% else %}{{ value }}
{% endif %}
{%- endmacro %}

{# What to do about a value that does not fit, where that can be told. #}
{% macro hint(text, field, source) -%}
{% if field.format %}{{ (" with format " ~ field.format) | literal }}
{% elif field.type in ("date", "timestamp") %}
CASE
  WHEN regexp_matches({{ text }}, '^\s*\d\d?[-/.]\d\d?[-/.]\d') THEN
    ': set `format` on the column to say which is the day, such as "%d/%m/%Y" or "%m/%d/%Y"'
  WHEN regexp_full_match({{ text }}, '-?[\d.]+') THEN
    ': set `format` on the column, such as epoch_s, epoch_ms or epoch_us'
  ELSE ': if it is spelled in another way, set `format` on the column'
END
{% elif field.type == "boolean" %}''
{% else %}
CASE
  WHEN regexp_full_match({{ text }}, '\s*[-+]?[1-9]\d{0,2}([\pZ,.'']\d{3})+\s*') AND {{ "int" in field.type }}
    THEN ': write whole numbers without thousands separators'
  WHEN regexp_full_match({{ text }}, '\s*[-+]?\d*,\d+\s*') AND {{ source.decimal != "," }}
    THEN ': if that is a decimal comma, set `decimal: ","` on the source'
  WHEN regexp_full_match({{ text }}, '\s*[-+]?\d{1,3}([\pZ,.'']\d{3})+[.,]\d+\s*')
    THEN ': write numbers without thousands separators'
  WHEN regexp_full_match({{ text }}, '\s*[-+]?\d*\.\d+\s*') AND {{ source.decimal != "," and not field.round }}
    THEN ': use a wider type, or set `round: true` on the column if it has too many places'
  WHEN regexp_full_match({{ text }}, '([[:alnum:]+/]{4})*[[:alnum:]+/]{2,3}==?')
    THEN ': if it is base64 from Debezium, set `format: base64` on the column, or decimal.handling.mode=string'
  WHEN lower({{ text }}) IN ('na', 'n/a', '#n/a', 'null', 'none', 'nan', '-')
    THEN ': if it stands for NULL, list it in `nulls` on the source'
  ELSE ''
END
{% endif %}
{%- endmacro %}
