// The two places where values are opened: on their way to the builder, and to be taken out of what Mesos says.
import { UpdateBatch } from '@paceline/mesos/codec';
import type { Build, Planner, SealedSecret } from '@paceline/planner';
import type { BuildBatch } from '@paceline/taskbuilder';
import type { Keyring } from './keyring.js';
import { formsOf, redact } from './redaction.js';

const WITHHELD = "[Mesos' message is withheld, since it may show a secret whose key the scheduler lacks]";

const formsBySecret = new WeakMap<SealedSecret, readonly string[]>();

/** The result must not be logged or kept. */
export function withSecretValues({ batch, secretsBySpec }: Build, keyring: Keyring): BuildBatch {
  if (secretsBySpec.size === 0) return batch;
  const entryOf = (secret: SealedSecret): [string, string][] => {
    const value = keyring.open(secret);
    return value === undefined ? [] : [[secret.name, value]];
  };
  const specs = batch.specs.map((spec, index) => {
    const secrets = secretsBySpec.get(index);
    return secrets ? { ...spec, secretValues: Object.fromEntries(secrets.flatMap(entryOf)) } : spec;
  });
  return { ...batch, specs };
}

export function scrub(message: string, secrets: readonly SealedSecret[], keyring: Keyring): string {
  for (const secret of secrets) {
    if (formsBySecret.has(secret)) continue;
    const value = keyring.open(secret);
    if (value === undefined) return WITHHELD;
    formsBySecret.set(secret, formsOf(value));
  }
  return redact(
    message,
    secrets.flatMap((secret) => formsBySecret.get(secret) ?? []),
  );
}

/** Call before anything else sees the updates. */
export function scrubUpdates(updates: UpdateBatch, exposure: Planner['exposure'], keyring: Keyring): UpdateBatch {
  if (!exposure.isPossible) return updates;
  // Searching for every secret is costly, and a flood of updates about unknown tasks has few different messages.
  const ofUnknownTasks = new Map<string, string>();
  const scrubbed = (message: string, index: number): string => {
    const secrets = exposure.ofUpdate(updates, index);
    if (secrets) return secrets.length === 0 ? message : scrub(message, secrets, keyring);
    const text = ofUnknownTasks.get(message) ?? scrub(message, exposure.ofAnyTask(), keyring);
    ofUnknownTasks.set(message, text);
    return text;
  };
  const reports = updates.reports.map((report, index) => {
    const message = report.message && scrubbed(report.message, index);
    return message === report.message ? report : { ...report, message };
  });
  return new UpdateBatch(updates, reports, updates.timestampsSeconds);
}
