{# Compares the Parquet files `ours` and `theirs`: our number of rows, how many rows one has that
   the other lacks, and by how much their `tally` falls short. #}
WITH ours AS (FROM read_parquet({{ ours | literal }})),
theirs AS (FROM read_parquet({{ theirs | literal }}))
SELECT
  (SELECT count(*) FROM ours),
  greatest(
    (SELECT count(*) FROM (FROM ours EXCEPT ALL FROM theirs)),
    (SELECT count(*) FROM (FROM theirs EXCEPT ALL FROM ours))
  ),
  (SELECT {{ tally }} FROM ours)::bigint - (SELECT coalesce({{ tally }}, 0) FROM theirs)::bigint
