// Every sentence that the player shows, apart from the study's own text and the loading screen,
// which index.html must show before any script has arrived.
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

  // A window that is too small
  tooSmallTitle: "This window is too small",
  tooSmallWindow: "The clips of this study need more room. Make the window larger, or use full screen.",
  tooSmallTurn: "The clips of this study need more room. Try turning your device.",
  tooSmallScreen: "The clips of this study need more room than this screen has.",
  tooSmallGoesOn: "The study goes on by itself as soon as there is room.",
  tooSmallElsewhere: "Or open the study on a larger screen, such as that of a computer.",
  fullScreen: "Use full screen",

  // Instructions
  instructionsTitle: "Instructions",
  aboutSlip:
    "Watch the feet. A foot that is on the ground should stay where it was put, and not slide.",
  showsYesNo: "Each trial shows one clip. Then you are asked: “{question}”",
  showsPair: "Each trial shows two clips, A and then B. Then you are asked: “{question}”",
  showsChoice: "Each trial shows two clips, one after the other. Then you pick one: “{question}”",
  showsSides: "Each trial shows a clip with a left and a right side. Then you pick a side: “{question}”",
  showsMatch:
    "Each trial plays one clip between references that repeat. Then you pick a reference: “{question}”",
  showsRating: "Each trial shows one clip. Then you rate it: “{question}”",
  showsSorting:
    "Each trial shows several clips at once, which repeat. Put them in order, from “{first}” to “{last}”.",
  showsPaired: "Each trial shows two clips side by side. When both have ended, you are asked: “{question}”",
  showsPrompt: "The text above the clips says what both are meant to show.",
  showsReference: "Beside the clip, a reference repeats for you to compare it with.",
  howToAnswerTouch: "When the question appears, tap your answer.",
  howToSortTouch: "Drag the clips into order with a finger.",
  howToReplayTouch: "Tap “Play again” to see a clip again.",
  howToPick: "When the question appears, click your answer or press F for “{left}” or J for “{right}”.",
  howToPickOrTie:
    "When the question appears, click your answer or press F for “{left}”, J for “{right}” or T for “{tie}”.",
  howToPickOfMany: "When the question appears, click your answer or press the number beside it.",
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
  firstClip: "A",
  secondClip: "B",
  play: "Play",
  playNeeded: "This browser plays clips only when you ask it to.",
  numberedEnd: "{number}: {word}",
  leastNatural: "Very unnatural",
  mostNatural: "Very natural",
  lowEnd: "Very low",
  highEnd: "Very high",
  playAgain: "Play again",
  toldAnswer: "To show that you are paying attention, answer “{answer}”.",
  toldRating: "To show that you are paying attention, give {rating} on every scale.",
  sortingHelp: "Drag a clip to its place. Or pick it with ← →, press Space, move it, and press Space.",
  sortingHelpTouch: "Drag a clip to its place. Or tap it, and then tap its place.",
  done: "Done",

  // A clip that was not seen whole
  faultTitle: "That did not play properly",
  fault: "The last one does not count. It will be shown again.",
  faultHidden: "The last one does not count, since this tab was out of view. It will be shown again.",
  faultCovered: "The last one does not count, since the window was too small. It will be shown again.",
  missingTitle: "A clip is missing",
  missing:
    "The server did not send a clip that this trial needs. Your answers so far are saved.\n\n" +
    "Please tell the researcher. Once the clip is back, you can go on from here.",
  damagedTitle: "A clip cannot be played",
  damaged:
    "The clip is damaged, or this browser cannot play it. Your answers so far are saved.\n\n" +
    "If trying again does not help, please tell the researcher.",

  // The end
  questionsTitle: "A few last questions",
  optional: "(optional)",
  numberBetween: "From {lowest} to {highest}",
  numberFrom: "{lowest} or more",
  numberUpTo: "{highest} or less",

  // The server and the connection
  stoppedTitle: "The study has stopped",
  stoppedAdvice: "Your earlier answers are saved. Reload this page to go on here.",
  failed: "This page has run into an error: {error}",
  reload: "Reload the page",
  tryAgain: "Try again",
  startAgain: "Start again",
  waiting: "Waiting for the server. Keep this tab open: the study goes on by itself.",
  stillWaiting:
    "Still waiting for the server. Check your connection, or tell the researcher. Keep this tab open: the study goes on by itself.",
  otherWindow: "This session has gone on in another window.",
  resultsGone:
    "The server no longer has your answers, because its results were moved or deleted.\n\nPlease tell the researcher. If they put the results back, you can try again and go on. If not, you can start again from the beginning.",
  notStored:
    "The server cannot save anything just now. Its disk may be full.\n\nPlease tell the researcher, and try again when they have put it right.",
  addressChanged:
    "The server no longer accepts this address.\n\nAsk the researcher for the study's new address, and enter the same ID there.",
  jatosNotLoaded:
    "The study could not be loaded from the server.\n\nIf reloading does not help, open the study's link again, or tell the researcher.",
  jatosRefused:
    "The server refused to save your last step. The study may have been closed, or this run of it has ended.\n\nIf trying again does not help, open the study's link again in this browser, to go on where you were. If that fails too, tell the researcher.",
  jatosInvalid:
    "The server has closed this page's connection, so your last step is not saved yet. The study may be open in another tab.\n\nClose any other tab with the study, and reload this page to go on where you were.",
  jatosTooLarge:
    "The server has reached its size limit for this page, and refused your last step.\n\nReload the page to go on where you were. If this message comes straight back, tell the researcher.",
  declinedOnProlific:
    "You did not agree to take part, so nothing has been recorded.\n\nPlease go back to Prolific and return your submission, with “Cancel participation”. You can close this tab.",
  lockedTitle: "Go on in this browser",
  locked:
    "{participant} began this study in another browser. If that is you, go on there, or ask the researcher for a code to go on here.\n\nTo use another ID, leave the code empty.",
  resumeCode: "Code from the researcher",
  wrongCode: "That code is not right, or has been used.",
  idTaken: "Someone else has just taken this ID.",
  idUnknown: "This ID has not taken part in this study.",
  studyFull: "This study is full.",
  idTooLong: "This ID is too long.",
};

export function say(key, values = {}) {
  if (!Object.hasOwn(TEXT, key)) throw new Error(`text.js has no ${key}`);
  return TEXT[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);
}
