// Every sentence that the player shows, apart from the study's own text.
//
// Each is whole, with named placeholders, so that it can be translated. Never join two into one.

const TEXT = {
  // Everywhere
  continue: "Continue",
  progress: "Progress",
  keyEnter: "Enter",
  keyTabEnter: "Tab, Enter",

  // Signing in
  welcomeTitle: "Welcome",
  participantId: "Your participant ID",
  idFinished: "This ID has finished the study. Thank you.",
  consentTitle: "Consent",
  agree: "I agree",
  decline: "I do not agree",
  declined: "Nothing has been recorded. You can close this tab.",
  welcomeBackTitle: "Welcome back",
  welcomeBack: "{participant} has begun this study. If that is you, you can go on with it.",
  thatIsMe: "That is me",
  anotherId: "Use another ID",

  // Instructions
  instructionsTitle: "Instructions",
  howToPick: "When a clip has played, click your answer or press F for “{left}” or J for “{right}”.",
  howToPickOfMany: "When a clip has played, click your answer or press the number beside it.",
  howToRate: "Click your ratings. Or type them, with Tab between them and Enter at the end.",
  howToSort: "Drag the clips into order, or move them with the keyboard.",
  howToReplay: "Press R to see a clip again.",

  // Between trials
  practiceTitle: "Practice",
  practice: "First you can try it out. These answers do not count.",
  startTitle: "Ready",
  start: "The study begins now. Keep this window in view while clips play.",
  blockTitle: "End of a part",
  block: "Rest your eyes for a moment. The next part may look different.",
  breakTitle: "Break",
  break: "Rest your eyes, and go on when you are ready.",
  rightTitle: "Right",
  wrongTitle: "Not quite",
  rightAnswer: "The answer was “{answer}”.",
  noRightAnswerTitle: "Good",
  noRightAnswer: "That is how a trial goes. There is no right or wrong answer.",

  // In a trial
  reference: "Reference",
  playAgain: "Play again",
  toldAnswer: "To show that you are paying attention, answer “{answer}”.",
  toldRating: "To show that you are paying attention, give {rating} on every scale.",
  sortingHelp: "Drag a clip to its place. Or pick it with ← →, press Space, move it, and press Space.",
  done: "Done",

  // A clip that was not seen whole
  faultTitle: "That did not play properly",
  fault: "The last one does not count. It will be shown again.",

  // The end
  questionsTitle: "A few last questions",
  optional: "(optional)",

  // The server and the connection
  stoppedTitle: "The study has stopped",
  stoppedAdvice: "Your answers so far are saved. Reload this page to go on here.",
  connectionLost:
    "The connection is lost. Keep this tab open: the study goes on by itself when it is back.",
  idTooLong: "This ID is too long.",
};

export function say(key, values = {}) {
  if (!Object.hasOwn(TEXT, key)) throw new Error(`text.js has no ${key}`);
  return TEXT[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
