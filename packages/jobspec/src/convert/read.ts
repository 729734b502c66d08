// Reads another scheduler's file into values, and says what a file is if it cannot be read.
import { MAX_FILE_BYTES } from '../limits.js';
import { fileError, JobSpecError } from '../problems.js';
import { positionIn } from '../text/decode.js';
import { readPlainJson } from '../text/json.js';
import { JSON_COMMENT } from '../text/slips.js';
import { readYaml } from '../text/yaml.js';
import { readRawInspection } from './aurora/saved.js';

const TEXT_KEYS = new Set([
  ...'id name description key value cmd args arguments env labels constraints image'.split(' '),
  ...'user role owner owningteam owningTeam owning_team ldapgroups ldapGroups ldap_groups'.split(' '),
  ...'uuid parents environment argv shell'.split(' '),
]);

/** What people save by mistake, with or in place of the JSON. YAML takes much of it for text or for a key. */
const MISTAKES: readonly (readonly [RegExp, string])[] = [
  [
    /^(?:jobs\s*=|[\w.]+\s*=\s*(?:Process|Task|SequentialTask|Job|Service)\s*\()/m,
    'This is Aurora\'s Python, which is never run. Convert the output of "aurora job inspect --write-json KEY FILE".',
  ],
  [/^Job level information/m, 'This is what "aurora job inspect" prints for people. Add --write-json to that command.'],
  [/^HTTP\/[\d.]+ \d{3}/m, "The file has the headers of an HTTP answer. Save only the answer's body."],
  [/^[ \t]*% Total +% Received/m, "The file has curl's progress meter. Save the answer with curl -s."],
  [/^\s*<[!?a-z]/i, 'This is HTML or XML, such as an error page or a comment, and not JSON or YAML.'],
  [/^(?:\$ )?curl /m, 'This is a curl command. Save only the JSON that it sends.'],
  [/^```/m, "This is Markdown's fence around code. Remove it."],
  [/^\/[/*]/m, JSON_COMMENT],
];

export function readValues(text: string): unknown[] {
  const json = readPlainJson(text);
  if (json && !hasNumberAsText(json, false)) return [json].flat();
  return readRawInspection(text) ?? readDocuments(text);
}

/** For a file in which no job was found. Undefined if it has none of the usual mistakes. */
export function mistakeIn(text: string): JobSpecError | undefined {
  for (const [pattern, sentence] of MISTAKES) {
    const offset = text.search(pattern);
    if (offset >= 0) return fileError(sentence, positionIn(text, offset));
  }
  return undefined;
}

function readDocuments(text: string): unknown[] {
  const isText = (keys: readonly string[]): boolean => keys.some((key) => TEXT_KEYS.has(key));
  const documents = readYaml(text, { maxBytes: MAX_FILE_BYTES, isText });
  const problems = documents.flatMap((document) => document.problems);
  if (problems.length > 0) throw new JobSpecError(problems);
  return documents.flatMap((document) => document.value);
}

/** Only the YAML reader keeps the spelling of `1.10`, but it is too slow for every saved answer of a large cluster. */
function hasNumberAsText(value: unknown, isText: boolean): boolean {
  if (typeof value !== 'object' || value === null) return isText && typeof value === 'number';
  return Object.entries(value).some(([key, item]) => hasNumberAsText(item, isText || TEXT_KEYS.has(key)));
}
