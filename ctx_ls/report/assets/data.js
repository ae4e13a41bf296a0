// Reads and searches the data that `ctx report` put in the page.

const readBlock = (id) => JSON.parse(document.getElementById(id).textContent);

export const { about, files, intents, decisions } = readBlock("index");
export const intentById = new Map(intents.map((intent) => [intent.id, intent]));
export const fileByPath = new Map(files.map((file) => [file.path, file]));
export const explained = files.filter((file) => file.owned);
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

for (const intent of intents) intent.owns = new Map();
for (const file of explained) {
  file.explained = sum(Object.values(file.owned));
  for (const [id, lines] of Object.entries(file.owned)) intentById.get(id).owns.set(file.path, lines);
}

export function sourceOf(file) {
  return readBlock(`source-${file.source}`);
}

/** Returns the items whose text holds every word. */
function matching(items, words, textOf) {
  return items.filter((item) => {
    item.searched ??= textOf(item).join(" ").toLowerCase();
    return words.every((word) => item.searched.includes(word));
  });
}

export function search(words) {
  return {
    intents: matching(intents, words, (it) => [it.id, it.request, it.then, it.reason, it.author, it.agent]),
    decisions: matching(decisions, words, (it) => [it.id, it.title, it.text]),
    files: matching(files, words, (it) => [it.path]),
  };
}
