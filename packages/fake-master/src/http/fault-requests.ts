// The body of POST /fake/faults: `type` names a fault, and the other fields are its options.
import { v1 } from '@paceline/mesos/codec';
import { LONGEST_TIMEOUT_MS } from '../clock.js';
import { FakeMasterError } from '../errors.js';
import type { Faults } from '../model/faults.js';

export type FaultName = keyof Faults | 'addAgent' | 'removeAgent';

interface Field {
  readonly expected: string;
  readonly accepts: (value: unknown) => boolean;
}

const upTo = (most: number): Field => ({
  expected: `a number from 0 to ${most}`,
  accepts: (value) => typeof value === 'number' && value >= 0 && value <= most,
});
const oneOf = (...values: unknown[]): Field => ({
  expected: `one of ${values.join(', ')}`,
  accepts: (value) => values.includes(value),
});
const text: Field = { expected: 'text', accepts: (value) => typeof value === 'string' };
const count: Field = {
  expected: 'a whole number, 0 or more',
  accepts: (value) => Number.isInteger(value) && Number(value) >= 0,
};
const texts: Field = {
  expected: 'an object whose values are text',
  accepts: (value) => value instanceof Object && Object.values(value).every(text.accepts),
};
const flag = oneOf(true, false);
const duration = upTo(LONGEST_TIMEOUT_MS);
const probability = upTo(1);
const selection = { call: oneOf(...Object.keys(v1.scheduler.Call.Type)), count, probability };

const FIELDS: Record<FaultName, { required?: Record<string, Field>; optional?: Record<string, Field> }> = {
  failover: { optional: { downMs: duration, agentsReturnAfterMs: duration } },
  dropStream: { optional: { frameworkId: text } },
  silenceStream: { optional: { frameworkId: text, durationMs: duration } },
  dropCalls: { optional: { ...selection, manner: oneOf('silently', 'before-effect', 'after-effect') } },
  spoilAccept: { optional: { skip: count, manner: oneOf('lose', 'rescind') } },
  slowAnswers: { required: { delayMs: duration }, optional: selection },
  rescindOffers: { optional: { agent: text, count } },
  holdOffers: {},
  releaseOffers: {},
  duplicateUpdates: { optional: { count, probability } },
  partitionAgent: { required: { agent: text }, optional: { noticeAfterMs: duration } },
  disconnectAgent: { required: { agent: text } },
  returnAgent: { required: { agent: text } },
  replaceAgent: { required: { agent: text }, optional: { wipesDisks: flag } },
  rebootAgent: { required: { agent: text }, optional: { downMs: duration } },
  reserve: {
    required: { agent: text, role: text, resources: text },
    optional: { principal: text, labels: texts, persistenceId: text, containerPath: text },
  },
  delayOperations: { required: { delayMs: duration } },
  failOperations: { optional: { operation: oneOf(...Object.keys(v1.Offer.Operation.Type)), count, probability } },
  breakAgent: { required: { agent: text } },
  mendAgent: { required: { agent: text } },
  startRival: { required: { holdMs: duration }, optional: { takes: oneOf('refused', 'freed'), agent: text } },
  stopRival: {},
  returnInParts: { required: { gapMs: duration } },
  endTask: { required: { taskId: text }, optional: { exitCode: count, message: text } },
  setHealth: { required: { taskId: text, healthy: flag } },
  setCheck: { required: { taskId: text, result: oneOf('pass', 'fail', 'empty') }, optional: { code: count } },
  delayUpdates: { required: { taskId: text, delayMs: duration } },
  clear: {},
  addAgent: {
    optional: {
      hostname: text,
      resources: text,
      attributes: text,
      revocable: text,
      region: text,
      zone: text,
      operationFeedback: flag,
    },
  },
  removeAgent: { required: { agent: text } },
};

export function parseFaultRequest(body: Buffer): { name: FaultName; options: object } {
  const { type, ...options } = parseObject(body);
  if (typeof type !== 'string' || !Object.hasOwn(FIELDS, type)) {
    throw new FakeMasterError('bad-fault', `'type' must be one of ${Object.keys(FIELDS).join(', ')}.`);
  }
  const { required = {}, optional = {} } = FIELDS[type as FaultName];
  const fields = new Map(Object.entries({ ...required, ...optional }));
  for (const name of new Set([...Object.keys(options), ...Object.keys(required)])) {
    const field = fields.get(name);
    if (!field) {
      throw new FakeMasterError(
        'bad-fault',
        `${type} has no field '${name}'. It takes: ${[...fields.keys()].join(', ') || 'none'}.`,
      );
    }
    if (!field.accepts(options[name]))
      throw new FakeMasterError('bad-fault', `'${name}' of ${type} must be ${field.expected}.`);
  }
  return { name: type as FaultName, options };
}

function parseObject(body: Buffer): Record<string, unknown> {
  try {
    return { ...(JSON.parse(body.toString()) as object) };
  } catch (cause) {
    throw new FakeMasterError('bad-fault', 'The body must be a JSON object, such as {"type":"failover"}.', { cause });
  }
}
