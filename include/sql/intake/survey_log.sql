{# The position of the last incoming truncate, and whether one of `texts` holds `placeholder`. #}
SELECT
  max((_seq, _subseq)) FILTER (_op = 'truncate'),
  coalesce(bool_or({{ placeholder | literal }} IN ({{ texts | names or "NULL" }})), FALSE)
FROM incoming
