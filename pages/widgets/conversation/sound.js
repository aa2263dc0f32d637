// Plays a stretch of the conversation. It asks the server for one clip after another, a little
// ahead of their time, so that a meeting of hours starts as quickly as a word.
class Player {
  constructor(requestClip, onTime) {
    Object.assign(this, { requestClip, onTime, sources: [], stretch: null });
  }

  play(stretch, seconds) {
    this.stop();
    this.audio ??= new AudioContext();
    this.audio.resume();
    this.stretch = { ...stretch, seconds, asked: stretch.start };
    this.timer = setInterval(() => this.tick(), 100);
    this.request();
  }

  stop(error) {
    clearInterval(this.timer);
    for (const source of this.sources.splice(0)) source.stop();
    this.stretch = this.waiting = null;
    this.onTime(null, error);
  }

  request() {
    const { asked: start, end, seconds, speaker } = this.stretch;
    this.stretch.asked = Math.min(start + seconds, end);
    this.waiting = { id: Math.random(), start, end: this.stretch.asked, speaker };
    this.requestClip(this.waiting);
  }

  async receive({ id, wav, error }) {
    const { waiting, stretch, audio } = this;
    if (id !== waiting?.id || waiting.hasArrived) return;
    if (error) return this.stop(error);
    waiting.hasArrived = true;
    const bytes = await (await fetch(`data:audio/wav;base64,${wav}`)).arrayBuffer();
    const buffer = await audio.decodeAudioData(bytes);
    if (this.waiting !== waiting) return;
    // `origin` is the player's time at the conversation's 0. A late clip moves it.
    stretch.origin = Math.max(stretch.origin ?? -Infinity, audio.currentTime - waiting.start);
    stretch.loaded = waiting.end;
    const source = new AudioBufferSourceNode(audio, { buffer });
    source.connect(audio.destination);
    source.start(stretch.origin + waiting.start);
    this.sources = [...this.sources.slice(-1), source];
    this.waiting = null;
  }

  tick() {
    const { origin, loaded, asked, end, seconds } = this.stretch;
    if (origin === undefined) return;
    const time = Math.min(this.audio.currentTime - origin, loaded);
    if (time >= end) return this.stop();
    this.onTime(time);
    if (!this.waiting && asked < end && asked - time < seconds / 2) this.request();
  }
}

