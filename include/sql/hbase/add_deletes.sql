{# After a sweep, adds a delete at `now` for each live `key` in `latest` that `incoming` lacks.
   A row last written before `forgotten`, if given, has only expired or was not read. #}
INSERT INTO incoming BY NAME
SELECT
  {{ key | names }},
  'delete' AS _op,
  {{ now | literal }} AS _op_time,
  epoch_ms({{ now | literal }}) AS _seq,
  '' AS _subseq,
  0 AS _file,
  -row_number() OVER () AS _row
FROM ({{ latest }}) latest ANTI JOIN incoming USING ({{ key | names }})
WHERE _op <> 'delete'
{% if forgotten %}
  AND _op_time >= {{ forgotten | literal }}
{% endif %}
