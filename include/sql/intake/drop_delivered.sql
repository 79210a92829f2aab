{# Removes the rows before `horizon` that are among the first `count` of `file`: it has grown, and
   delivered them before they were dropped. #}
DELETE FROM incoming
WHERE _file = {{ file }} AND {{ time | name }} < {{ horizon | literal }} AND _row <= {{ count }}
