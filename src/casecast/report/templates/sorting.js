for (const heading of document.querySelectorAll(".sortable th")) {
  heading.firstChild.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0], way = heading.ariaSort === "ascending" ? -1 : 1;
    const words = new Intl.Collator("en", {numeric: true});
    const compare = (one, other) => "key" in one.dataset
      ? (+one.dataset.key || 0) - (+other.dataset.key || 0) : words.compare(one.textContent, other.textContent);
    body.append(...[...body.rows].sort((a, b) => way * compare(a.cells[heading.cellIndex], b.cells[heading.cellIndex])));
    for (const each of heading.parentNode.cells) each.ariaSort = null;
    heading.ariaSort = way > 0 ? "ascending" : "descending";
  });
}
