// How late rows arrive, and which buckets they restated.

import { colours, draw, timeAxis, timeTitle } from "./charts.js";
import { Panel, counted, get, instant, number, offer, sum } from "./common.js";

const THIN_BARS = 100;
const lateness = new Panel("lateness");
const restated = new Panel("restated");
const percent = (share) =>
  share.toLocaleString("en", { style: "percent", maximumSignificantDigits: 3 });

/** Offers some tables in a panel's list, and shows the chosen one. */
function choose(panel, names, show, none) {
  const select = panel.find("select");
  offer(select, names);
  select.hidden = !names.length;
  select.onchange = () => show(select.value);
  if (names.length) return show(select.value);
  draw(panel.find("canvas"), null);
  panel.say(none);
}

export function showLateness({ loads, bands: [, ...late] }) {
  const show = (name) => {
    const totals = loads[name].map((load) => sum(Object.values(load.lateness)));
    const counts = late.map((band) => loads[name].map((load) => load.lateness[band] ?? 0));
    const [behind, all] = [sum(counts.flat()), sum(totals)];
    lateness.say(
      `${number(behind)} of ${counted(all, "row")} (${percent(behind / all)}) came behind the ` +
        `table's clock, in ${counted(totals.length, "load")}.`,
    );
    draw(lateness.find("canvas"), () => ({
      stacked: true,
      labels: loads[name].map((load) => load.at.slice(5, 16)),
      datasets: late.map((label, at) => ({
        label,
        data: counts[at],
        backgroundColor: colours("late")[at],
      })),
      y: { title: { display: true, text: "late rows" }, ticks: { precision: 0, maxTicksLimit: 6 } },
      tooltip: { footer: ([item]) => `of ${counted(totals[item.dataIndex], "row")} loaded` },
    }));
  };
  return choose(lateness, Object.keys(loads), show, "No timed rows have been loaded lately.");
}

export function showRestated({ queryable }) {
  const rollups = Object.keys(queryable)
    .filter((name) => queryable[name].every)
    .reverse();
  const clear = () => draw(restated.find("canvas"), null);
  const show = (name) => restated.load(get(`${name}/restatements`), drawBuckets, clear);
  return choose(restated, rollups, show, "This pipeline has no rollup with time buckets.");
}

function drawBuckets(buckets) {
  const changed = buckets.filter((bucket) => bucket.restated).length;
  restated.say(
    `${number(changed)} of ${counted(buckets.length, "recently written bucket")} changed after ` +
      "their time had passed.",
  );
  const times = buckets.map((bucket) => instant(bucket.start));
  const describe = () => ({
    datasets: [
      {
        label: "groups restated",
        data: buckets.map((bucket, at) => ({ x: times[at], y: bucket.restated })),
        backgroundColor: colours("series")[1],
        barThickness: buckets.length > THIN_BARS ? 2 : undefined,
      },
    ],
    x: timeAxis(times),
    y: {
      title: { display: true, text: "groups restated" },
      ticks: { precision: 0, maxTicksLimit: 6 },
    },
    tooltip: {
      title: timeTitle,
      footer([item]) {
        const { on_time, restated_at } = buckets[item.dataIndex];
        const kept = `${counted(on_time, "group")} as written on time`;
        return restated_at ? [kept, `last restated at ${restated_at.slice(0, 19)}`] : kept;
      },
    },
  });
  draw(restated.find("canvas"), buckets.length ? describe : null);
}
