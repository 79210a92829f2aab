// The tables with their freshness, and the held files and rejects.

import { Panel, badge, cell, counted, element, get, instant } from "./common.js";
import { number, numberCell, row, sum } from "./common.js";

const UNITS = { day: 86_400, hour: 3600, minute: 60 };
const problems = new Panel("problems");

export function showTables({ tables }) {
  const rows = Object.entries(tables).map(([name, table]) =>
    row(
      cell(element("strong", {}, name)),
      element("td", { className: "muted" }, table.kind),
      numberCell(number(table.rows)),
      cell(element("time", {}, table.clock?.slice(0, 19) ?? "")),
      cell(table.refreshed_at ? ago(table.refreshed_at) : ""),
      cell(...states(table)),
    ),
  );
  document.getElementById("tables").replaceChildren(...rows);
}

function ago(time) {
  const seconds = (Date.now() - instant(time)) / 1000;
  const [unit, size] = Object.entries(UNITS).find(([, length]) => seconds >= length) ?? [];
  const text = unit ? `${counted(Math.floor(seconds / size), unit)} ago` : "just now";
  return element("time", { title: `${time} UTC` }, text);
}

function states(table) {
  const troubles = [
    table.held.length && badge("bad", `${counted(table.held.length, "file")} held`),
    table.provisional && !table.held.length && badge("warn", "provisional"),
    ...table.pending.map((what) => badge("warn", `pending: ${what}`)),
    table.gaps?.count && badge("warn", `${counted(table.gaps.count, "gap")} in row_id`),
  ].filter(Boolean);
  const fine = table.rows === null ? badge("muted", "read live") : badge("good", "up to date");
  const marks = [
    table.closed_before && `closed before ${table.closed_before}`,
    table.dropped_before && `dropped before ${table.dropped_before}`,
  ].filter(Boolean);
  return [...(troubles.length ? troubles : [fine]), ...marks.map((text) => badge("muted", text))];
}

export function showProblems({ tables, queryable }) {
  const inputs = Object.keys(tables).filter(
    (name) => `${name}_rejects` in queryable && tables[name].rows !== null,
  );
  const asking = Promise.all(inputs.map((name) => get(`${name}/rejects`)));
  const list = (rows) => {
    problems.find("tbody").replaceChildren(...rows);
    problems.find("table").hidden = !rows.length;
  };
  const held = Object.entries(tables).flatMap(([name, table]) =>
    table.held.map((item) => problem(name, badge("bad", "held"), item)),
  );
  const show = (found) => {
    const rejected = found.flatMap(({ last }, at) =>
      last.map((item) => problem(inputs[at], badge("warn", "rejected"), item)),
    );
    const count = sum(found.map((rejects) => rejects.count));
    const cut = count > rejected.length ? `; the last ${number(rejected.length)} are shown` : "";
    list([...held, ...rejected]);
    problems.say(
      held.length + count
        ? `${counted(held.length, "file")} held and ${counted(count, "row")} rejected${cut}.`
        : "No file is held, and no row was rejected.",
    );
  };
  return problems.load(asking, show, () => list(held));
}

function problem(table, kind, { file, line, reason, text }) {
  const name = element("code", {}, file.split("/").slice(-2).join("/"));
  const place = element("td", { className: "file", title: file }, name);
  const shown = element("code", {}, text ?? "");
  return row(cell(table), cell(kind), place, numberCell(number(line)), cell(reason), cell(shown));
}
