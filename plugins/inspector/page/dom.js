// Building blocks. Whatever comes from the world reaches the page as a text node or a value, never
// as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

export const note = (...children) => element("span", { className: "note" }, ...children);
export const link = (handle) => handle && element("a", { href: `#entities/${handle}` }, handle);

// Leaves an unchanged node alone, so that a selection or a click in it survives a refresh.
export function setChildren(parent, ...children) {
  const wanted = element("div", {}, ...children).childNodes;
  const same = wanted.length === parent.childNodes.length &&
    [...wanted].every((node, i) => node.isEqualNode(parent.childNodes[i]));
  if (!same) parent.replaceChildren(...wanted);
}

// Reuses rows and cells, which take their alignment from the table's head.
export function fillTable(id, items, cellsOf) {
  const body = byId(id);
  const heads = body.parentNode.tHead.rows[0].cells;
  while (body.rows.length > items.length) body.deleteRow(-1);
  items.forEach((item, index) => {
    const row = body.rows[index] ?? body.insertRow();
    cellsOf(item, row).forEach((content, column) => {
      const cell = row.cells[column] ?? row.insertCell();
      cell.className = heads[column].className;
      cell.title = typeof content === "string" ? content : "";
      setChildren(cell, content ?? "");
    });
  });
}
