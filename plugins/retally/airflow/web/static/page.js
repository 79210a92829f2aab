// Fills the page from the pipeline's status. Every address is relative to the page's own.

import { get } from "./common.js";
import { showExplorer } from "./explorer.js";
import { showLateness, showRestated } from "./lateness.js";
import { showProblems, showTables } from "./tables.js";

const PARTS = [showTables, showLateness, showRestated, showExplorer, showProblems];
const EXPLAINED = {
  401: "Your login has expired. Reload Airflow to log in again.",
  404: "This DAG is not a Retally pipeline.",
};
const [notice, refresh] = ["notice", "refresh"].map((id) => document.getElementById(id));

async function load() {
  refresh.disabled = true;
  try {
    const overview = await get("status");
    const warehouse = overview.warehouse ? `On Hive (${overview.warehouse})` : "On DuckDB";
    document.getElementById("about").textContent = [overview.description, warehouse]
      .filter(Boolean)
      .join(" · ");
    notice.hidden = true;
    document.querySelector("main").hidden = false;
    await Promise.all(PARTS.map((show) => show(overview)));
  } catch (error) {
    notice.textContent = EXPLAINED[error.status] ?? error.message;
    notice.hidden = false;
  } finally {
    refresh.disabled = false;
  }
}

const name = decodeURIComponent(location.pathname.split("/").at(-2));
document.getElementById("name").textContent = name;
document.title = `${name} · Retally`;
refresh.onclick = load;
load();
