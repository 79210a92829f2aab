{# For each file with bad rows: their number, and the first `shown` of them. #}
SELECT _file, count(*), min_by(concat('line ', line, ': ', left(reason, 300)), line, {{ shown }}) FROM bad GROUP BY _file
