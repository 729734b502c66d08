// Reading YAML takes many times the text's size in memory, so a long file is read a few documents at a time.
import { MAX_FILE_BYTES } from '../limits.js';
import { fileError } from '../problems.js';
import type { ReadOptions } from './yaml-values.js';
import { readYaml, type YamlDocument } from './yaml.js';

const PART_LENGTH = 1024 * 1024;

/** As `readYaml`, but `maxBytes` bounds each part. */
export function* readLongYaml(text: string, options: ReadOptions): Generator<YamlDocument> {
  // YAML lets no value hold such a line, so it always starts a document.
  const separator = /\n(?=---\s)/g;
  for (let [start, firstLine] = [0, 1]; start < text.length;) {
    separator.lastIndex = start + PART_LENGTH;
    const end = separator.test(text) ? separator.lastIndex : text.length;
    const part = text.slice(start, end);
    if (part.length > MAX_FILE_BYTES) {
      const sentence = `A document is over the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB, which only JSON without a fault may pass.`;
      throw fileError(`${sentence} Put a line --- between its jobs.`, { line: firstLine, column: 1 });
    }
    yield* readYaml(part, options, firstLine);
    firstLine += part.split('\n').length - 1;
    start = end;
  }
}
