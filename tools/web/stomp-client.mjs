// Chats between two servers with the real @stomp/stompjs, for a test in internal/http/stomp.
import assert from "node:assert/strict";
import { Client } from "@stomp/stompjs";
import WebSocket from "ws";

const [firstAddress = "", firstToken = "", secondAddress = "", secondToken = ""] = process.argv.slice(2);
const room = "chat/world/lobby";
setTimeout(() => assert.fail("gave up waiting"), 60_000).unref();

/**
 * @param {string} address
 * @param {string} token
 */
function clientOf(address, token) {
	return new Client({
		webSocketFactory: () => new WebSocket(`ws://${address}/ws`, ["v12.stomp", "v11.stomp", "v10.stomp"]),
		connectHeaders: { Authorization: `Bearer ${token}` },
		heartbeatIncoming: 3000,
		heartbeatOutgoing: 3000,
		reconnectDelay: 0,
		splitLargeFrames: true,
		maxWebSocketChunkSize: 512,
	});
}

/**
 * @param {Client} client
 * @param {(headers: {receipt: string}) => void} send
 * @returns {Promise<import("@stomp/stompjs").StompHeaders>}
 */
function withReceipt(client, send) {
	const receipt = `r:${Math.random()}`;
	return new Promise((resolve) => {
		client.watchForReceipt(receipt, (frame) => resolve(frame.headers));
		send({ receipt });
	});
}

/**
 * @param {string} address
 * @param {string} token
 */
async function join(address, token) {
	const client = clientOf(address, token);
	client.onStompError = (frame) => assert.fail(frame.body);
	await new Promise((resolve) => {
		client.onConnect = resolve;
		client.activate();
	});
	assert.equal(client.connectedVersion, "1.2");
	/** @type {string[]} */
	const heard = [];
	await withReceipt(client, (headers) => client.subscribe(`/topic/${room}`, (message) => heard.push(JSON.parse(message.body).text), headers));
	return { client, heard };
}

const ada = await join(firstAddress, firstToken);
const bob = await join(secondAddress, secondToken);
const destination = `/app/${room}`;
const [greeting, long, binary] = ["héllo: \\n 😀", "真".repeat(2000), "as bytes"];
/**
 * @param {Client} client
 * @param {string} text
 */
const say = (client, text) => withReceipt(client, (headers) => client.publish({ destination, headers, body: JSON.stringify({ text }) }));

assert.equal((await say(ada.client, greeting)).seq, "1");
assert.equal((await say(bob.client, long)).seq, "2");
assert.equal((await say(bob.client, " ")).error, "invalid_field");
const binaryBody = new TextEncoder().encode(JSON.stringify({ text: binary }));
await withReceipt(ada.client, (headers) => ada.client.publish({ destination, headers, binaryBody }));

for (const { client, heard } of [ada, bob]) {
	await new Promise((resolve) => {
		client.onHeartbeatReceived = () => heard.length === 3 && resolve(undefined);
	});
	assert.deepEqual(heard, [greeting, long, binary]);
	await new Promise((resolve) => {
		client.onDisconnect = resolve;
		client.deactivate();
	});
}

const stranger = clientOf(firstAddress, "nonsense");
const refusal = await new Promise((resolve) => {
	stranger.onStompError = (frame) => resolve(JSON.parse(frame.body).code);
	stranger.activate();
});
assert.equal(refusal, "invalid_token");
await stranger.deactivate();
console.log("done");
