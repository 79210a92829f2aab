// A chart of any aggregate query.

import { colours, draw, timeAxis, timeTitle } from "./charts.js";
import { Panel, cell, counted, get, instant, number } from "./common.js";
import { numberCell, offer, row, sum } from "./common.js";

const SPANS = ["1m", "5m", "1h", "1d", "1w", "1mo", "1y"];
const NUMERIC = /^(tinyint|smallint|int|bigint|float|double|decimal)/;
const MOST_BARS = 200;
const MOST_LINES = 10;
const MOST_LISTED = 1000;

const panel = new Panel("explorer");
const form = panel.find("form");
const fields = form.elements;
const label = (key) => String(key ?? "NULL");

export function showExplorer({ tables, queryable }) {
  const update = () => {
    offerChoices(queryable[fields.table.value]);
    return ask(queryable[fields.table.value]);
  };
  // A rollup opens quickly, however large its input is.
  const first = Object.keys(tables).findLast((name) => queryable[name].every);
  const isNew = !fields.table.value;
  offer(fields.table, Object.keys(queryable), isNew ? first : fields.table.value);
  if (isNew && first) fields.function.value = "sum";
  form.onchange = update;
  form.onsubmit = (event) => event.preventDefault();
  return update();
}

function offerChoices({ columns, time, every, hbase }) {
  const names = Object.keys(columns);
  const numbers = names.filter((name) => NUMERIC.test(columns[name]));
  if (!numbers.length) fields.function.value = "count";
  const isCount = fields.function.value === "count";
  const others = names.filter((name) => name !== time);
  const group = others.find((name) => columns[name] === "string") ?? others[0];
  const keep = (select, choices, usual) =>
    offer(select, choices, choices.includes(select.value) ? select.value : usual);
  keep(fields.by, names, group);
  const isId = (name) => /(^|_)id$/.test(name) || name === fields.by.value;
  const measure = numbers.find((name) => !isId(name));
  keep(fields.field, isCount ? ["*", ...names] : numbers, isCount ? "*" : measure);
  offer(fields.every, [["", "all time"], ...new Set([...SPANS, every ?? SPANS[0]])]);
  offer(fields.column, [["", "none"], ...names]);
  const shown = { every: time, from: time, to: time, value: fields.column.value, store: hbase };
  for (const [name, isShown] of Object.entries(shown)) {
    fields[name].disabled = fields[name].parentElement.hidden = !isShown;
  }
}

function ask({ time }) {
  const given = Object.fromEntries(new FormData(form));
  const options = ["every", "from", "to", "store"].filter((name) => given[name]);
  const query = new URLSearchParams(options.map((name) => [name, given[name]]));
  if (given.value) query.set(`eq.${given.column}`, given.value);
  const route = [given.table, given.function, given.field, "by", given.by].join("/");
  const link = panel.find(".request");
  link.href = query.size ? `${route}?${query}` : route;
  link.textContent = `GET ${link.pathname}${link.search}`;
  const title = `${given.function}(${given.field})`;
  const show = (answer) => showAnswer(answer, title, given.by, given.by === time);
  return panel.load(get(link.href), show, () => present([], null));
}

function showAnswer({ nodes, served_from, as_of, dropped_before }, title, by, isByTime) {
  const isTimed = isByTime || nodes.some((node) => "time" in node);
  const timed = isByTime ? nodes.map((node) => ({ ...node, key: title, time: node.key })) : nodes;
  const { describe, cut } = isTimed ? lines(timed, title) : bars(nodes, title, by);
  const notes = [
    `${counted(nodes.length, "group")} from ${served_from}` +
      (as_of ? `, as of ${as_of.slice(0, 19)} UTC.` : "."),
    cut && `The chart has the ${cut} largest.`,
    nodes.length > MOST_LISTED && `The list has the first ${number(MOST_LISTED)}.`,
    dropped_before &&
      `Rows before ${dropped_before} were dropped; a rollup still has their totals.`,
  ];
  panel.say(notes.filter(Boolean).join(" "));
  present(nodes, nodes.length ? describe : null);
}

function present(nodes, describe) {
  const listed = nodes
    .slice(0, MOST_LISTED)
    .map(({ key, time, value }) =>
      row(cell(label(key)), cell(time ?? ""), numberCell(value === null ? "NULL" : number(value))),
    );
  panel.find("tbody").replaceChildren(...listed);
  panel.find("details").hidden = !nodes.length;
  draw(panel.find("canvas"), describe);
}

/** The `most` items of the greatest size, in their own order. */
function largest(items, most, size) {
  const kept = new Set(items.toSorted((a, b) => size(b) - size(a)).slice(0, most));
  return items.filter((item) => kept.has(item));
}

const titled = (text) => ({ title: { display: true, text } });

function bars(nodes, title, by) {
  const shown = largest(nodes, MOST_BARS, (node) => Math.abs(node.value));
  const describe = () => ({
    labels: shown.map((node) => label(node.key)),
    datasets: [
      {
        label: title,
        data: shown.map((node) => node.value),
        backgroundColor: colours("series")[0],
        borderRadius: 3,
      },
    ],
    x: titled(by),
    y: titled(title),
  });
  return { describe, cut: shown.length < nodes.length && MOST_BARS };
}

function lines(nodes, title) {
  const timed = nodes.filter((node) => node.time);
  const groups = [...Map.groupBy(timed, (node) => node.key)];
  const size = ([, points]) => sum(points.map((node) => Math.abs(node.value)));
  const shown = largest(groups, MOST_LINES, size);
  // A line breaks where a bucket has no rows.
  const times = [...new Set(timed.map((node) => instant(node.time)))].sort((a, b) => a - b);
  const step = Math.min(...times.slice(1).map((time, at) => time - times[at]));
  const describe = () => ({
    type: "line",
    datasets: shown.map(([key, points], at) => ({
      label: label(key),
      data: points.map((node) => ({ x: instant(node.time), y: node.value })),
      spanGaps: step * 1.5,
      borderColor: colours("series")[at],
      backgroundColor: colours("series")[at],
    })),
    x: timeAxis(times),
    y: titled(title),
    tooltip: { title: timeTitle },
  });
  return {
    describe: timed.length ? describe : null,
    cut: shown.length < groups.length && MOST_LINES,
  };
}
