// Compares versions for callers who may see their secrets, and for those who may not.
import { diffJobs, type JobChange } from '@paceline/jobspec';
import type { Version } from '../jobs/version.js';
import type { Secrets } from './types.js';

/** What is worked out from versions without secrets cannot tell whether one changed, or whether a guess at one is right. */
export function seenWith(secrets: Secrets, version: Version): Version {
  return secrets === 'ignored' ? version.redacted : version;
}

/** Both have been through `seenWith`. */
export function changesBetween(before: Version, after: Version, secrets: Secrets): JobChange[] {
  return diffJobs(before.spec, after.spec, { hideSecrets: secrets !== 'shown' });
}
