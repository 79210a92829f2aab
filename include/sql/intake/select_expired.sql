{# The incoming rows whose `time` is in the range that has been dropped, before `horizon`. #}
SELECT _file, _row, concat({{ time | literal }}, ' ', {{ time | name }}, ' is before ', {{ horizon | literal }}, ', up to which `keep` has dropped rows') AS reason
FROM incoming WHERE {{ time | name }} < {{ horizon | literal }}
