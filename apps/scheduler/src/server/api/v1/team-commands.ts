// The commands as a team has them. Each is checked in the turn of its change.
import type { Commands } from '@paceline/planner';
import type { Caller } from '../tokens.js';
import { checkPool, checkSecretPool, forbidden } from './scope.js';
import type { TeamChecks } from './team-checks.js';

/** It names every command, so that a new one does not compile until somebody has decided what a team may do with it. */
export function teamCommands(commands: Commands, caller: Caller, checks: TeamChecks): Commands {
  const adminOnly = (): never => {
    throw forbidden(`The token of ${caller.name} is a team's. This needs an admin token.`);
  };
  /** Even a repeat must be of the team's own job, since its answer shows the job. */
  const own = <Request>(name: string, request: Request, checkAllowed?: () => void): Request => {
    checks.checkOwn(name);
    return { ...request, checkAllowed };
  };
  const launching = <Request>(name: string, request: Request): Request =>
    own(name, request, () => checks.checkLaunch(name));
  return {
    submit(given, request) {
      const file = checks.ownFile(given);
      return commands.submit(file, { ...request, checkAllowed: () => checks.checkFile(file) });
    },
    scale: (name, instances, request) =>
      commands.scale(
        name,
        instances,
        own(name, request, () => checks.checkScale(name, instances)),
      ),
    rollBack: (name, version, request) =>
      commands.rollBack(
        name,
        version,
        own(name, request, () => checks.checkRollback(name, version)),
      ),
    start: (name, request) => commands.start(name, launching(name, request)),
    restart: (name, request) => commands.restart(name, launching(name, request)),
    promote: (name, request) =>
      commands.promote(
        name,
        own(name, request, () => checks.checkPromotion(name)),
      ),
    trigger: (name, request) => commands.trigger(name, launching(name, request)),
    stop: (name, request) => commands.stop(name, own(name, request)),
    kill: (name, request) => commands.kill(name, own(name, request)),
    delete: (name, request) =>
      commands.delete(
        name,
        own(name, request, () => checks.checkChildren(name)),
      ),
    setSecret(secret, request) {
      checkSecretPool(caller, secret.pool);
      return commands.setSecret(secret, request);
    },
    deleteSecret(secret) {
      checkSecretPool(caller, secret.pool);
      return commands.deleteSecret(secret);
    },
    destroyVolume: (id, request) =>
      commands.destroyVolume(id, {
        ...request,
        checkAllowed: (pool) => (pool === undefined ? adminOnly() : checkPool(caller, pool, 'The volume')),
      }),
    rekeySecrets: adminOnly,
    setHostModes: adminOnly,
    setPools: adminOnly,
    deletePool: adminOnly,
    setLaunchesPaused: adminOnly,
    subscribeRestored: adminOnly,
    confirmRecovery: adminOnly,
    requestFleet: adminOnly,
    moveFleet: adminOnly,
  };
}
