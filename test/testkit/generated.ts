// Holds generated files and the manual's reference tables to their declarations. `npm run generate` rewrites them.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { format, resolveConfig } from 'prettier';
import { expect } from 'vitest';

const pathOf = (file: string) => fileURLToPath(new URL(`../../${file}`, import.meta.url));

/** `file` is relative to the repository's root. */
export async function expectGenerated(file: string, text: string) {
  const filepath = pathOf(file);
  await expect(await format(text, { ...(await resolveConfig(filepath)), filepath })).toMatchFileSnapshot(filepath);
}

/** Each table, whose first row is its header, stands in the page below the line `<!-- generated: NAME -->`. */
export function expectTables(page: string, tables: Record<string, string[][]>) {
  let text = readFileSync(pathOf(page), 'utf8');
  for (const [name, [header, ...rows]] of Object.entries(tables)) {
    const marker = `<!-- generated: ${name} -->`;
    expect(text).toContain(marker);
    const lines = [header, header.map(() => '-'), ...rows].map(
      (cells) => `| ${cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')} |\n`,
    );
    text = text.replace(new RegExp(`${marker}\\n+(\\|.*\\n)*`), () => `${marker}\n\n${lines.join('')}\n`);
  }
  return expectGenerated(page, text);
}
