"""Removes a worker. The MultiKueueCluster goes last, so a leave that was cut short can be run again."""

from dataclasses import dataclass

from multidispatch.api import names
from multidispatch.api.joined import Joined
from multidispatch.api.resources import MULTIKUEUE_CLUSTERS, SECRETS, SERVICE_ACCOUNTS
from multidispatch.cli import output
from multidispatch.cli.admin import controls
from multidispatch.cli.admin.account import NAMESPACE, Account
from multidispatch.cli.admin.configs import delist
from multidispatch.cli.admin.lookup import find_cluster
from multidispatch.cli.admin.waits import wait_until_clean, wait_until_reported_clean
from multidispatch.cli.admin.worker_access import WorkerAccess
from multidispatch.cli.admin.worker_jobs import jobs_on, listed, wait_for_no_offers
from multidispatch.cli.admin.worker_secret import secret_name, was_made_for
from multidispatch.cli.connect import Caller
from multidispatch.cli.errors import CommandError
from multidispatch.fleet.identity import cluster_id


@dataclass(frozen=True)
class Leave:
    name: str
    access: WorkerAccess | None
    drain: bool
    timeout: float

    async def apply(self, manager: Caller) -> None:
        cluster, identity = await find_cluster(manager, self.name), await cluster_id(manager.client)
        await self._refuse_if_busy(manager)
        # The worker is tried first, so that a wrong context stops no job.
        access = self.access if names.JOINED in cluster.metadata.annotations else None
        if access:
            await self._confirm_worker(access, Joined.of(cluster), identity)
        if not self.drain:  # A job may have arrived meanwhile, and none must arrive after this look.
            await controls.cordon(manager, self.name)
            await wait_for_no_offers(manager, self.name, self.timeout)
            await self._refuse_if_busy(manager)
        # Even with no jobs: this withdraws offers, and removes the finished jobs that were retained.
        await controls.drain(manager, self.name, self.timeout)
        if access:
            async with access.connect() as worker:
                await wait_until_clean(worker.client, self.name, identity)
                await Account(self.name).revoke(worker.client)
            output.done("its account and tokens are revoked")
        else:
            await wait_until_reported_clean(manager, self.name)
        await delist(manager, self.name)
        await self._delete_secret(manager)
        await manager.client.delete(MULTIKUEUE_CLUSTERS, self.name, uid=cluster.metadata.uid)
        output.done(f"{self.name} has left")
        if names.JOINED not in cluster.metadata.annotations:
            output.warn("`join` did not make its credentials, so they are left for you to revoke")
        elif not access:
            output.warn(f"to revoke its tokens, delete ServiceAccount {Account(self.name)} there")

    async def _refuse_if_busy(self, manager: Caller) -> None:
        if not self.drain and (jobs := await jobs_on(manager, self.name)):
            raise CommandError(
                f"{self.name} still has {listed(jobs)}. Move them with --drain, or run "
                f"`multidispatch cordon {self.name}` and let them finish."
            )

    async def _confirm_worker(self, access: WorkerAccess, joined: Joined, identity: str) -> None:
        try:
            async with access.connect() as worker:
                if joined.worker and await cluster_id(worker.client) != joined.worker:
                    raise CommandError(f"that context is not the cluster that joined as {self.name}.")
                account = Account(self.name)
                if not joined.worker and not await worker.client.find(
                    SERVICE_ACCOUNTS, account.name, NAMESPACE
                ):
                    raise CommandError(
                        f"that context has no ServiceAccount {account}, so it may be another cluster."
                    )
                await account.refuse_if_foreign(worker.client, identity)
        except CommandError as error:
            raise CommandError(f"{error} If the worker is gone, pass --keep-account.") from None

    async def _delete_secret(self, manager: Caller) -> None:
        secret = await manager.client.find(SECRETS, secret_name(self.name), manager.namespace)
        if secret and was_made_for(self.name, secret):
            await manager.client.delete(
                SECRETS, secret_name(self.name), manager.namespace, uid=secret["metadata"]["uid"]
            )
