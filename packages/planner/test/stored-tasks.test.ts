// Finding a task by number, or by the bytes of its id, must answer as a map of strings does.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { NumberMap } from '../src/tasks/number-map.js';
import { StoredTasks } from '../src/tasks/stored-tasks.js';

const SEEDED = { seed: 1, numRuns: 200 };
const BASES = [0, 2 ** 31 - 40, 2 ** 32 - 40, 1_800_000_000_000_000, Number.MAX_SAFE_INTEGER - 70];
const key = fc
  .tuple(fc.constantFrom(...BASES), fc.constantFrom(0, 1, 31, 32, 39, 40, 70))
  .map(([base, by]) => base + by);
const byKey = (a, b) => a.key - b.key;

test('a number map holds what a Map would', () => {
  const changes = fc.array(fc.tuple(key, fc.boolean(), key), { size: 'medium' });
  const property = fc.property(changes, (changes) => {
    const [map, plain] = [new NumberMap(), new Map()];
    for (const [key, isRemoval, asked] of changes) {
      if (isRemoval) expect(map.delete(key)).toBe(plain.delete(key));
      else map.set(key, plain.set(key, { key }).get(key));
      expect(map.get(asked)).toBe(plain.get(asked));
    }
    expect([map.size, [...map.values()].sort(byKey)]).toEqual([plain.size, [...plain.values()].sort(byKey)]);
  });
  fc.assert(property, SEEDED);
});

test('a walk over a number map visits once each value that stays, however the map changes meanwhile', () => {
  const property = fc.property(fc.uniqueArray(key, { size: 'medium' }), fc.array(key), (keys, toggled) => {
    const map = new NumberMap();
    for (const key of keys) map.set(key, { key });
    const stays = (key) => keys.includes(key) && !toggled.includes(key);
    const visited = [];
    for (const { key } of map.values()) {
      const other = toggled[visited.push(key) - 1];
      if (other !== undefined && !map.delete(other)) map.set(other, { key: other });
    }
    expect(visited.filter(stays).sort()).toEqual(keys.filter(stays).sort());
  });
  fc.assert(property, SEEDED);
});

test('a task is found by the bytes of its id exactly when it is found by the text', () => {
  const task = fc
    .record({ job: fc.constantFrom('a', 'a1', 'a-1', '1', 'web'), instance: fc.constantFrom(0, 1, 10, 11), run: key })
    .map((parts) => ({ ...parts, taskId: `${parts.job}-${parts.instance}-${parts.run}` }));
  const piece = fc.constantFrom('', '-', '0', '1', '-1', 'a', 'é', '/', ':');
  const edit = fc.record({ at: fc.nat(25), cut: fc.nat(2), put: piece });
  const asked = fc.record({ pick: fc.nat(), edits: fc.array(edit, { maxLength: 2 }), before: piece, after: piece });
  const tasks = fc.uniqueArray(task, { minLength: 1, selector: ({ run }) => run });
  const property = fc.property(tasks, fc.array(asked, { size: 'medium' }), (tasks, questions) => {
    const stored = new StoredTasks();
    for (const task of tasks) stored.set(task.run, task);
    for (const { pick, edits, before, after } of questions) {
      let { taskId } = tasks[pick % tasks.length];
      for (const { at, cut, put } of edits) {
        const start = at % (taskId.length + 1);
        taskId = taskId.slice(0, start) + put + taskId.slice(start + cut);
      }
      const bytes = Buffer.from(before + taskId + after);
      const span = { bytes, start: Buffer.byteLength(before), end: Buffer.byteLength(before + taskId) };
      const plain = tasks.find((task) => task.taskId === taskId);
      expect(stored.withEncodedId(span), taskId).toBe(plain);
      expect(stored.withId(taskId), taskId).toBe(plain);
    }
  });
  fc.assert(property, SEEDED);
});
