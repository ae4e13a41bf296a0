// Reads the data that `ctx report` put in the page.

const readBlock = (id) => JSON.parse(document.getElementById(id).textContent);

export const { about, files, intents, commits, decisions } = readBlock("index");
export const intentById = new Map(intents.map((intent) => [intent.id, intent]));
export const commitById = new Map(commits.map((commit) => [commit.id, commit]));
export const fileByPath = new Map(files.map((file) => [file.path, file]));
export const explained = files.filter((file) => file.owned);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

for (const each of [...intents, ...commits]) each.owns = new Map();
for (const decision of decisions) decision.paths = [];
for (const file of files) {
  file.explained = sum(Object.values(file.owned ?? {}));
  for (const [id, lines] of Object.entries(file.owned ?? {})) intentById.get(id).owns.set(file.path, lines);
  for (const [id, lines] of Object.entries(file.commits ?? {})) commitById.get(id).owns.set(file.path, lines);
  for (const number of file.decisions) decisions[number].paths.push(file.path);
}
for (const each of [...intents, ...commits]) each.paths = [...new Set([...each.owns.keys(), ...(each.files ?? [])])];

/** Returns a file's lines, and its ranges, each with what the page says of it. */
export function sourceOf(file) {
  const { text, ranges, accounts } = readBlock(`source-${file.source}`);
  return { lines: text.split("\n"), ranges: ranges.map(([start, end, at]) => ({ start, end, ...accounts[at] })) };
}
