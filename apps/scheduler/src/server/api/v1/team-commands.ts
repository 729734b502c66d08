// The commands as a team has them. Each is checked in the turn of its change, before its conditions and idempotency key.
import type { Commands } from '@paceline/planner';
import type { Caller } from '../tokens.js';
import { checkPool, forbidden } from './scope.js';
import type { TeamChecks } from './team-checks.js';

/** It names every command, so that a new one does not compile until somebody has decided what a team may do with it. */
export function teamCommands(commands: Commands, caller: Caller, checks: TeamChecks): Commands {
  const adminOnly = (): never => {
    throw forbidden(`The token of ${caller.name} is a team's. This needs an admin token.`);
  };
  return {
    submit: (file, request) => commands.submit(checks.admitFile(file), request),
    scale(name, instances, request) {
      checks.checkScale(name, instances);
      return commands.scale(name, instances, request);
    },
    start(name, request) {
      checks.checkLaunch(name);
      return commands.start(name, request);
    },
    restart(name, request) {
      checks.checkLaunch(name);
      return commands.restart(name, request);
    },
    rollBack(name, version, request) {
      checks.checkRollback(name, version);
      return commands.rollBack(name, version, request);
    },
    stop(name, request) {
      checks.checkOwn(name);
      return commands.stop(name, request);
    },
    kill(name, request) {
      checks.checkOwn(name);
      return commands.kill(name, request);
    },
    delete(name, request) {
      checks.checkOwn(name);
      return commands.delete(name, request);
    },
    setSecret(secret, request) {
      checkPool(caller, secret.pool, 'The secret');
      return commands.setSecret(secret, request);
    },
    deleteSecret(secret) {
      checkPool(caller, secret.pool, 'The secret');
      return commands.deleteSecret(secret);
    },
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
