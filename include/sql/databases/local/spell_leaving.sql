{# As literals, the keys that none of the keyed `rows` brings back: of those that leave, or of all
   that the copy has `held`, if that is given. #}
SELECT '''' || replace(_key, '''', '''''') || ''''
FROM (
  SELECT _key FROM ({{ held or "FROM (%s) WHERE _sign < 0" % rows }})
  EXCEPT
  SELECT _key FROM ({{ rows }}) WHERE _sign > 0
)
ORDER BY _key
