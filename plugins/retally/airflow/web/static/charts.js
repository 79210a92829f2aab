// Charts in the theme's colours.

import { spelled } from "./common.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const TIME_STEPS = [1, 5, 15, 30, 60, 120, 180, 360, 720, 1440].map((count) => count * MINUTE);
const TIME_TICKS = 6;
const drawn = new Map();

export const colours = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim().split(/\s+/);

/** `describe` gives the chart's settings, and is asked again when the theme changes. */
export function draw(canvas, describe) {
  Chart.getChart(canvas)?.destroy();
  drawn.set(canvas, describe);
  canvas.parentElement.hidden = !describe;
  if (!describe) return;
  Chart.defaults.color = colours("muted")[0];
  Chart.defaults.borderColor = colours("line")[0];
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  const {
    type = "bar",
    labels,
    datasets,
    x = {},
    y = {},
    stacked = false,
    tooltip = {},
  } = describe();
  const isLine = type === "line";
  new Chart(canvas, {
    type,
    data: { labels, datasets },
    options: {
      locale: "en",
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: isLine ? "nearest" : "index", intersect: false },
      datasets: { bar: { maxBarThickness: 56 }, line: { borderWidth: 2, pointRadius: 2 } },
      scales: {
        x: {
          stacked,
          grid: { display: false },
          ticks: { maxRotation: 0, autoSkipPadding: 16 },
          ...x,
        },
        y: { stacked, border: { display: false }, ticks: { maxTicksLimit: 6 }, ...y },
      },
      plugins: {
        legend: {
          display: stacked || datasets.length > 1,
          position: "bottom",
          labels: { boxWidth: 10, boxHeight: 10 },
        },
        tooltip: { callbacks: tooltip },
      },
    },
  });
}

/** An axis of milliseconds, with its ticks on round UTC times. */
export function timeAxis(times) {
  const [first, last] = [Math.min(...times), Math.max(...times)];
  const wanted = (last - first) / TIME_TICKS;
  const step = TIME_STEPS.find((size) => size >= wanted) ?? Math.ceil(wanted / DAY) * DAY;
  const [from, to] = step < DAY ? [5, 16] : [0, 10];
  return {
    type: "linear",
    min: first,
    max: last,
    offset: true,
    afterBuildTicks(axis) {
      axis.ticks = [];
      for (let at = Math.ceil(first / step) * step; at <= last; at += step) {
        axis.ticks.push({ value: at });
      }
    },
    ticks: { maxRotation: 0, callback: (value) => spelled(value).slice(from, to) },
  };
}

export const timeTitle = ([item]) => `${spelled(item.parsed.x)} UTC`;

addEventListener("themechange", () => drawn.forEach((describe, canvas) => draw(canvas, describe)));
