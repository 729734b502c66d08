import fc from 'fast-check';
import { expect, it } from 'vitest';
import { v1 } from '@paceline/mesos/codec';
import { FieldReader, tags } from '@paceline/mesos/wire';

function fieldsOf(bytes: Uint8Array) {
  const found: number[] = [];
  for (const field = new FieldReader(bytes); field.next();) found.push(field.tag);
  return found;
}

it.each([
  ['TaskStatus', { task_id: { value: 't' }, state: 1, data: 'AA==', message: 'm', timestamp: 1, healthy: true }],
  ['TaskInfo', { name: 'n', task_id: { value: 't' }, agent_id: { value: 'a' }, limits: { cpus: { value: 1 } } }],
  ['HealthCheck', { delay_seconds: 1, consecutive_failures: 2, type: 1 }],
])('has the tags that the generated encoder writes for %s', (type, object) => {
  const bytes = v1[type].encode(v1[type].fromObject(object)).finish();
  expect(fieldsOf(bytes)).toEqual(Object.keys(object).map((name) => tags[type][name]));
});

it('reads any safe integer, and refuses a message that is cut off', () => {
  const property = fc.property(fc.maxSafeNat(), (end) => {
    const bytes = v1.Value.Range.encode(v1.Value.Range.fromObject({ begin: 0, end })).finish();
    const range = new FieldReader(bytes);
    expect(range.find(tags.Value.Range.end) && range.value).toBe(end);
    expect(() => fieldsOf(bytes.subarray(0, -1))).toThrow('a field is cut off');
  });
  fc.assert(property, { seed: 20261225 });
});
