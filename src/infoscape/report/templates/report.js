const config = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["toImage", "zoom2d", "pan2d", "resetScale2d"]],
  toImageButtonOptions: { format: "svg", filename: "figure" },
};

for (const figure of document.querySelectorAll("figure")) {
  const { data, layout } = JSON.parse(figure.firstElementChild.textContent);
  const plot = figure.appendChild(document.createElement("div"));
  plot.style.height = `${layout.height}px`;
  Plotly.newPlot(plot, data, layout, config);
}

function compare(first, second) {
  if (!first.dataset.key || !second.dataset.key) {
    return first.textContent.localeCompare(second.textContent, undefined, { numeric: true });
  }
  const [a, b] = [first, second].map((cell) => Number(cell.dataset.key.replace("inf", "Infinity")));
  return (a > b) - (a < b);
}

for (const box of document.querySelectorAll(".table")) {
  const body = box.querySelector("tbody");
  const headings = [...box.querySelectorAll("th")];
  headings.forEach((heading, column) => {
    heading.addEventListener("click", () => {
      const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headings.forEach((other) => other.removeAttribute("aria-sort"));
      heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      body.append(...[...body.rows].sort((a, b) => sign * compare(a.cells[column], b.cells[column])));
    });
  });
  box.querySelector("input").addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of body.rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
}
