// The address of each view, after the #.

function address(view, parameters = {}) {
  const search = new URLSearchParams(parameters).toString();

  return `#/${view}${search && "?"}${search}`;
}

export const routes = {
  tables: () => address("tables"),
  table: (table) => address("table", { table }),
  tenant: (table, tenant) => address("tenant", { table, tenant }),
  moves: () => address("moves"),
  move: (id) => address("moves", { id }),
  audit: () => address("audit"),
};

export function currentRoute() {
  const [, view, search] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash);

  return { ...Object.fromEntries(new URLSearchParams(search)), view };
}
