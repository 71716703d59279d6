const [form, sql, run, stop, status, error, result, exampleButtons] =
  ["form", "sql", "run", "stop", "status", "error", "result", "examples"].map((id) => document.getElementById(id));

const address = new URL("warehouse/default/orders", location.href).href.replaceAll("'", "''");
const orders = `iceberg_scan('${address}', allow_moved_paths => true)`;
const examples = {
  "A few orders": `SELECT *\nFROM ${orders}\nWHERE id BETWEEN 250000 AND 250009`,
  "Totals by city": `SELECT city, count(*) AS orders, sum(total) AS total\nFROM ${orders}\nGROUP BY city\nORDER BY total DESC`,
  "A table of your own":
    `CREATE OR REPLACE TABLE mine AS\n  SELECT id, city, note FROM ${orders} WHERE id <= 5;\n` +
    "UPDATE mine SET note = 'Changed here' WHERE id = 2;\nSELECT * FROM mine ORDER BY id",
};
const numericTypes = new Set(["INTEGER", "BIGINT", "FLOAT", "DOUBLE", "DECIMAL"]);

let worker = null;
let isReady = false;
let running = null; // the script that was asked for, and when

// Text is only ever appended as text, so that no value can become markup.
function element(name, className, ...children) {
  const made = document.createElement(name);
  made.className = className;
  made.append(...children);
  return made;
}

function startWorker() {
  isReady = false;
  worker = new Worker("worker.js");
  worker.onmessage = ({ data }) => receive(JSON.parse(data));
  worker.onerror = (event) => {
    endWorker();
    finish("", `The engine failed: ${event.message ?? "its script could not be loaded"}\nThe next run starts it again, without your tables.`);
  };
}

function endWorker() {
  worker?.terminate();
  worker = null;
}

function send() {
  running.since = performance.now();
  status.textContent = "Running…";
  worker.postMessage(running.script);
}

function receive(answer) {
  if (answer.ready) {
    isReady = true;
    running ? send() : (status.textContent = "Ready.");
  } else if (answer.error) {
    finish("", answer.error);
  } else {
    finish(summary(answer, performance.now() - running.since), "", answer.columns && table(answer));
  }
}

function setBusy(busy) {
  if (!busy && document.activeElement === stop) sql.focus();
  run.ariaDisabled = result.ariaBusy = String(busy); // a disabled button would lose the focus
  stop.hidden = !busy;
}

function finish(message, problem, shown) {
  running = null;
  setBusy(false);
  status.textContent = message;
  error.textContent = problem;
  result.replaceChildren(...(shown ? [shown] : []));
  result.hidden = !shown;
}

function summary({ columns, rows, hasMore, rowsAffected, bytesRead }, milliseconds) {
  const count = (n) => `${n.toLocaleString("en")} ${n === 1 ? "row" : "rows"}`;
  const parts = [];
  if (columns) parts.push((hasMore ? "Only the first " : "") + count(rows?.length ?? 0));
  if (rowsAffected) parts.push(`${count(rowsAffected)} written`);
  if (!parts.length) parts.push("Done");
  if (bytesRead) parts.push(`${Math.ceil(bytesRead / 1000).toLocaleString("en")} kB read`);
  return [...parts, `${Math.round(milliseconds).toLocaleString("en")} ms`].join(" · ");
}

function table({ columns, rows }) {
  const alignment = columns.map(({ type }) => (numericTypes.has(type) ? "number" : ""));
  const heading = ({ name, type }, i) =>
    Object.assign(element("th", alignment[i], name, " ", element("small", "quiet", type.toLowerCase())), { scope: "col" });
  const cell = (text, i) =>
    element("td", alignment[i], text ?? Object.assign(element("span", "null", "NULL"), { role: "img", ariaLabel: "no value" }));
  return element("table", "",
    element("thead", "", element("tr", "", ...columns.map(heading))),
    element("tbody", "", ...(rows ?? []).map((row) => element("tr", "", ...row.map(cell)))));
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (running) return;
  running = { script: sql.value };
  error.textContent = "";
  setBusy(true);
  if (!worker) startWorker();
  isReady ? send() : (status.textContent = "Loading the engine…");
});

sql.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    form.requestSubmit();
  }
});

// A worker that computes takes no messages, so the only way to stop it is to end it.
stop.addEventListener("click", () => {
  endWorker();
  finish("Stopped. Your tables are gone.", "");
});

for (const [name, script] of Object.entries(examples)) {
  const button = Object.assign(element("button", "", name), { type: "button" });
  button.addEventListener("click", () => {
    sql.value = script;
    sql.focus();
  });
  exampleButtons.append(button);
}

sql.value = Object.values(examples)[0];
status.textContent = "Loading the engine…";
startWorker();
